# Transcribes recordings, each X.wav with its X.txt. See docs/audio.md.
#
#   examples/make-speech.sh speech
#   cleat train examples/speech.yaml --out runs/speech --set data.train.audio=speech/sentences
data:
  train: {audio: sentences, lowercase: true, augment: true}
  valid: 0.1
model:
  - {type: conv1d, filters: 128, kernel: 5, stride: 2, padding: 2}
  - layernorm
  - relu
  - {type: gru, units: 128, direction: both, layers: 2}
  - dense
loss: ctc
optimizer: {rule: adam, lr: 0.003, cosine_steps: all, clip_global_norm: 5}
batch_size: 16
epochs: 15
monitor: metric
