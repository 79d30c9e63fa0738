# A small residual network for Fashion-MNIST. Debian's dataset-fashion-mnist package holds the data.
#
#   cleat train examples/residual.yaml --out runs/residual
data:
  train:
    inputs: /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz
    targets: /usr/share/datasets/fashion-mnist/train-labels-idx1-ubyte.gz
  valid:
    inputs: /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz
    targets: /usr/share/datasets/fashion-mnist/t10k-labels-idx1-ubyte.gz
model:
  - {type: conv2d, name: stem, filters: 32, padding: 1, bias: false}
  - batchnorm
  - relu
  - maxpool
  - type: block
    name: fine
    with: {filters: 32}
    layers: &residual
      - {type: conv2d, name: conv1, filters: $filters, padding: 1, bias: false}
      - {type: batchnorm, name: bn1, activation: relu}
      - {type: conv2d, name: conv2, filters: $filters, padding: 1, bias: false}
      - {type: batchnorm, name: bn2, activation: relu}
      - {type: add, from: [bn2, input]}
  - {type: conv2d, name: widen, filters: 64, padding: 1, bias: false}
  - batchnorm
  - relu
  - maxpool
  - {type: block, name: coarse, with: {filters: 64}, layers: *residual}
  - flatten
  - {type: dropout, rate: 0.3}
  - {type: dense, name: out}
loss: {type: cross_entropy, label_smoothing: 0.1}
optimizer: {type: adamw, lr: 0.004, weight_decay: 0.1, warmup_steps: 300, cosine_steps: all}
epochs: 10
batch_size: 128
