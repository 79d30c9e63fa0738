# A recogniser of printed text lines. docs/ocr.md explains each step.
#
#   examples/make-lines.sh runs/lines       # or use your own: --set data.train.lines=FOLDER
#   cleat train examples/ocr.yaml --out runs/ocr
#   cleat predict runs/ocr/model.safetensors runs/lines/0001.png
data:
  train: {lines: ../runs/lines, height: 32, augment: true}
  valid: 0.1
model:
  - {type: conv2d, name: conv1, filters: 16, kernel: 3, padding: 1, bias: false}
  - {type: batchnorm, name: bn1}
  - {type: relu}
  - {type: maxpool, kernel: 2}
  - {type: conv2d, name: conv2, filters: 32, kernel: 3, padding: 1, bias: false}
  - {type: batchnorm, name: bn2}
  - {type: relu}
  - {type: maxpool, kernel: 2}
  - {type: conv2d, name: conv3, filters: 64, kernel: 3, padding: 1, bias: false}
  - {type: batchnorm, name: bn3}
  - {type: relu}
  - {type: maxpool, kernel: [2, 1]}
  - {type: columns}
  - {type: dropout, rate: 0.1}
  - {type: lstm, name: lstm, units: 128, direction: both}
  - {type: dropout, rate: 0.25}
  - {type: dense, name: out}
loss: ctc
optimizer: {variant: adamw, lr: 0.004, weight_decay: 0.05, cosine_steps: all, clip_global_norm: 5}
epochs: 15
batch_size: 12
monitor: metric # the error rate goes on falling after the loss has turned
