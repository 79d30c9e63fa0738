# ResNet-18 (He et al., 2016), here on Fashion-MNIST. Its tensors have torchvision's and timm's names.
# photographs.yaml starts the same network from their published weights. See docs/graphs.md.
#
#   cleat train examples/resnet18.yaml --out runs/resnet18
data:
  train:
    inputs: /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz
    targets: /usr/share/datasets/fashion-mnist/train-labels-idx1-ubyte.gz
  valid:
    inputs: /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz
    targets: /usr/share/datasets/fashion-mnist/t10k-labels-idx1-ubyte.gz
model:
  - {type: conv2d, name: conv1, filters: 64, kernel: 7, stride: 2, padding: 3, bias: false}
  - {type: batchnorm, name: bn1, activation: relu}
  - {type: maxpool, kernel: 3, stride: 2, padding: 1}
  - type: block
    name: layer1
    repeat: 2
    with: {filters: 64}
    layers: &same_size
      - {type: conv2d, name: conv1, filters: $filters, padding: 1, bias: false}
      - {type: batchnorm, name: bn1, activation: relu}
      - {type: conv2d, name: conv2, filters: $filters, padding: 1, bias: false}
      - {type: batchnorm, name: bn2}
      - {type: add, from: [bn2, input]}
      - relu
  - type: block
    name: layer2
    with: {filters: 128}
    layers: &half_size
      - type: block
        layers:
          - {type: conv2d, name: conv1, filters: $filters, stride: 2, padding: 1, bias: false}
          - {type: batchnorm, name: bn1, activation: relu}
          - {type: conv2d, name: conv2, filters: $filters, padding: 1, bias: false}
          - {type: batchnorm, name: bn2}
          - {type: conv2d, name: downsample.0, from: input, filters: $filters, kernel: 1, stride: 2, bias: false}
          - {type: batchnorm, name: downsample.1}
          - {type: add, from: [bn2, downsample.1]}
          - relu
      - {type: block, layers: *same_size}
  - {type: block, name: layer3, with: {filters: 256}, layers: *half_size}
  - {type: block, name: layer4, with: {filters: 512}, layers: *half_size}
  - global_avgpool
  - {type: dense, name: fc}
loss: cross_entropy
optimizer: {rule: sgd, lr: 0.02, momentum: 0.9, weight_decay: 0.0005, cosine_steps: all}
epochs: 5
batch_size: 128
