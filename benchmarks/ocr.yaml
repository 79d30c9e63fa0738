# The reference recogniser of docs/accuracy.md, as in peer_train.py.
data:
  train: {lines: train, height: 32}
  valid: {lines: valid, height: 32}
model:
  - {type: conv2d, filters: 16, kernel: 3, padding: 1}
  - {type: batchnorm}
  - {type: relu}
  - {type: maxpool, kernel: 2}
  - {type: conv2d, filters: 32, kernel: 3, padding: 1}
  - {type: batchnorm}
  - {type: relu}
  - {type: maxpool, kernel: 2}
  - {type: columns}
  - {type: lstm, units: 128, direction: both}
  - {type: dropout, rate: 0.2}
  - {type: dense}
loss: ctc
optimizer: {rule: adam, lr: 0.002, clip_global_norm: 5}
epochs: 10
batch_size: 16
