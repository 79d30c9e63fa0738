# Classifies a sequence from an LSTM's final states. Here each Fashion-MNIST image is read as 28 steps of 28 pixels.
# For sequences of different lengths, pad them to [N, T, F] and add `lengths: FILE` beside `inputs`.
#
#   cleat train examples/sequence-classifier.yaml --out runs/sequences
data:
  train:
    inputs: /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz
    targets: /usr/share/datasets/fashion-mnist/train-labels-idx1-ubyte.gz
  valid:
    inputs: /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz
    targets: /usr/share/datasets/fashion-mnist/t10k-labels-idx1-ubyte.gz
model:
  - {type: lstm, name: lstm, units: 64, direction: both, output: last}
  - {type: dense, name: out}
loss: cross_entropy
optimizer: {rule: adam, lr: 0.005, cosine_steps: all, clip_global_norm: 1}
epochs: 5
batch_size: 64
