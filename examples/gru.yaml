# Two stacked bidirectional GRUs, which read each Fashion-MNIST image as 28 steps of 28 pixels.
#
#   cleat train examples/gru.yaml --out runs/gru
data:
  train:
    inputs: /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz
    targets: /usr/share/datasets/fashion-mnist/train-labels-idx1-ubyte.gz
  valid:
    inputs: /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz
    targets: /usr/share/datasets/fashion-mnist/t10k-labels-idx1-ubyte.gz
model:
  - {type: gru, name: gru, units: 64, layers: 2, direction: both}
  - global_maxpool
  - {type: dense, name: out}
loss: cross_entropy
optimizer: {rule: adam, lr: 0.005, cosine_steps: all, clip_global_norm: 1}
epochs: 3
batch_size: 64
