# The convolutional network of Kim (2014), which sorts sentences into classes. See docs/texts.md.
#
#   examples/make-texts.sh texts
#   cleat train examples/sentences.yaml --out runs/sentences --set data.train.texts=texts/verses.csv
data:
  train: {texts: verses.csv, text: text, target: label}
  valid: 0.1
model:
  - {type: embedding, name: words, units: 300, init: {type: uniform, low: -0.25, high: 0.25}}
  - {type: conv1d, name: three, filters: 100, kernel: 3, padding: 2, init: &small {type: uniform, low: -0.01, high: 0.01}}
  - {type: global_maxpool, name: best_three}
  - {type: conv1d, name: four, from: words, filters: 100, kernel: 4, padding: 3, init: *small}
  - {type: global_maxpool, name: best_four}
  - {type: conv1d, name: five, from: words, filters: 100, kernel: 5, padding: 4, init: *small}
  - {type: global_maxpool, name: best_five}
  - {type: concat, from: [best_three, best_four, best_five]}
  - relu
  - {type: dropout, rate: 0.5}
  - {type: dense, name: out, init: zeros, optimizer: {max_norm: 3}}
loss: cross_entropy
optimizer: {rule: adadelta, rho: 0.95, eps: 1.0e-6}
batch_size: 50
epochs: 25
patience: 5
monitor: metric
