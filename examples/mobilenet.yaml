# MobileNetV3's block (Howard et al., 2019) on Fashion-MNIST: widen, filter each channel alone, weigh the channels by
# their means, and narrow again.
#
#   cleat train examples/mobilenet.yaml --out runs/mobilenet
data:
  train:
    inputs: /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz
    targets: /usr/share/datasets/fashion-mnist/train-labels-idx1-ubyte.gz
  valid:
    inputs: /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz
    targets: /usr/share/datasets/fashion-mnist/t10k-labels-idx1-ubyte.gz
model:
  - {type: conv2d, name: stem, filters: 16, stride: 2, padding: 1, bias: false}
  - batchnorm
  - hardswish
  - type: block
    name: blocks
    repeat: 2
    layers:
      - {type: conv2d, name: expand, filters: 48, kernel: 1, bias: false}
      - batchnorm
      - hardswish
      - {type: conv2d, name: depthwise, filters: 48, groups: 48, padding: 1, bias: false}
      - batchnorm
      - {type: hardswish, name: features}
      - global_avgpool
      - {type: dense, name: squeeze, units: 12, activation: relu}
      - {type: dense, name: excite, units: 48}
      - {type: hardsigmoid, name: gate}
      - {type: multiply, from: [features, gate]}
      - {type: conv2d, name: project, filters: 16, kernel: 1, bias: false}
      - {type: batchnorm, name: norm}
      - {type: add, from: [norm, input]}
  - avgpool
  - flatten
  - {type: dense, name: out}
loss: cross_entropy
optimizer: {rule: adam, lr: 0.005, cosine_steps: all}
epochs: 3
batch_size: 64
