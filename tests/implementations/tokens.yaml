data:
  train: {inputs: tokens.idx, targets: shares.idx}
model:
  - {type: embedding, rows: 8, units: 4}
  - {type: tanh}
  - {type: reshape, shape: [2, 4]}
  - {type: sigmoid}
  - {type: flatten}
  - {type: dense}
  - {type: softmax}
loss: mse
optimizer: {rule: sgd, lr: 1, momentum: 0.9, max_norm: 1}
epochs: 2
batch_size: 4
