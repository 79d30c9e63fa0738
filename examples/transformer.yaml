# A small pre-norm Transformer, which reads each Fashion-MNIST image as 28 frames of 28 pixels. For text, begin with an
# embedding. To predict each next token, also set `causal: true`, and leave out the pooling.
#
#   cleat train examples/transformer.yaml --out runs/transformer
data:
  train:
    inputs: /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz
    targets: /usr/share/datasets/fashion-mnist/train-labels-idx1-ubyte.gz
  valid:
    inputs: /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz
    targets: /usr/share/datasets/fashion-mnist/t10k-labels-idx1-ubyte.gz
model:
  - {type: reshape, shape: [28, 28]}
  - {type: dense, name: embed, units: 64}
  - {type: positions, name: positions, kind: learned, length: 28, init: {type: normal, std: 0.1}}
  - type: block
    name: layers
    repeat: 2
    layers:
      - {type: layernorm, name: norm1}
      - {type: attention, name: self_attn, heads: 4}
      - {type: add, name: mixed, from: [input, self_attn]}
      - {type: layernorm, name: norm2}
      - {type: dense, name: linear1, units: 128}
      - gelu
      - {type: dense, name: linear2, units: 64}
      - {type: add, from: [mixed, linear2]}
  - {type: layernorm, name: norm}
  - global_avgpool
  - {type: dense, name: out}
loss: cross_entropy
optimizer: {type: adamw, lr: 0.003, warmup_steps: 200, cosine_steps: all, clip_global_norm: 1}
epochs: 3
batch_size: 64
