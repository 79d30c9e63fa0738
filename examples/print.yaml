# A recogniser of print, for pages as they are published or for a folder of lines. docs/pages.md explains it.
#
#   cleat train examples/print.yaml --out runs/print --set data.train.pages=FOLDER
#   cleat predict runs/print/model.safetensors NEW_PAGES --out-dir read
data:
  train: {pages: ../runs/pages, height: 32, contrast: true, whitespace: collapse, augment: true}
  valid: 0.1
model:
  - type: block
    name: first
    with: {filters: 16, pooling: 2}
    layers: &convolve
      - {type: conv2d, name: conv, filters: $filters, padding: 1, bias: false}
      - {type: batchnorm, name: bn}
      - relu
      - {type: maxpool, kernel: $pooling}
  - {type: block, name: second, with: {filters: 32, pooling: 2}, layers: *convolve}
  - {type: conv2d, name: conv, filters: 64, padding: 1, bias: false}
  - {type: batchnorm, name: bn}
  - relu
  - {type: block, name: third, with: {filters: 64, pooling: [2, 1]}, layers: *convolve}
  - columns
  - {type: dropout, rate: 0.15}
  - {type: lstm, name: lstm, units: 128, direction: both}
  - {type: dropout, rate: 0.3}
  - {type: dense, name: out}
loss: ctc
optimizer: {variant: adamw, lr: 0.003, weight_decay: 0.1, cosine_steps: all, clip_global_norm: 5}
epochs: 30
batch_size: 8
monitor: metric
