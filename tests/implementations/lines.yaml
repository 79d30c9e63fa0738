data:
  train: {lines: lines, height: 4}
model:
  - {type: conv2d, filters: 2, kernel: 3, padding: 1, bias: false}
  - {type: batchnorm}
  - {type: relu}
  - {type: maxpool, kernel: 2}
  - {type: columns}
  - {type: lstm, units: 3, direction: both}
  - {type: dropout, rate: 0.1}
  - {type: dense}
loss: ctc
optimizer: {rule: adam, lr: 0.05, clip_global_norm: 5}
epochs: 2
batch_size: 2
