data: {train: {table: rows.csv, target: kind}, valid: 0.25}
model: [{type: dense, units: 3, bias: false}, batchnorm, {type: dropout, rate: 0.1}, dense]
loss: cross_entropy
optimizer: {rule: adam, lr: 0.1}
epochs: 20
batch_size: 3
