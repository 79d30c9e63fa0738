# A 784-512-512-10 classifier of clothing. Debian's dataset-fashion-mnist package holds the data.
#
#   cleat train examples/fashion-mnist.yaml --out runs/fashion-mnist
data:
  train:
    inputs: /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz
    targets: /usr/share/datasets/fashion-mnist/train-labels-idx1-ubyte.gz
  valid:
    inputs: /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz
    targets: /usr/share/datasets/fashion-mnist/t10k-labels-idx1-ubyte.gz
model:
  - {type: flatten}
  - {type: dense, name: fc1, units: 512}
  - {type: relu}
  - {type: dense, name: fc2, units: 512}
  - {type: relu}
  - {type: dense, name: out}
loss: cross_entropy
optimizer: {rule: adam, lr: 0.002, cosine_steps: all}
epochs: 15
batch_size: 128
