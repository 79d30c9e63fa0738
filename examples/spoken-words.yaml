# Sorts short recordings into classes, a subfolder for each. See docs/audio.md.
#
#   examples/make-speech.sh speech
#   cleat train examples/spoken-words.yaml --out runs/words --set data.train.audio=speech/words
data:
  train: {audio: words, augment: true}
  valid: 0.1
model:
  - {type: conv1d, filters: 96, kernel: 5, stride: 2, padding: 2}
  - relu
  - {type: gru, units: 96, direction: both}
  - global_avgpool
  - {type: dropout, rate: 0.2}
  - dense
loss: cross_entropy
optimizer: {rule: adam, lr: 0.003, cosine_steps: all, clip_global_norm: 1}
epochs: 20
