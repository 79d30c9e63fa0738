# Fine-tunes a published ResNet-18 on photographs, a subfolder for each class. See docs/images.md.
#
#   examples/make-pictures.sh pictures
#   cleat train examples/photographs.yaml --out runs/pictures --set data.train.images=pictures \
#     --init model.safetensors --replace-head
data:
  train:
    images: pictures
    size: [224, 224]
    zoom: 1.1
    mean: [0.485, 0.456, 0.406] # ImageNet's, which the published weights expect
    std: [0.229, 0.224, 0.225]
    augment: true
  valid: 0.1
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
  - {type: dense, name: fc, optimizer: {lr_scale: 30}} # which alone starts from nothing
loss: cross_entropy
optimizer: {rule: adam, lr: 0.0003, cosine_steps: all}
epochs: 5
batch_size: 16
