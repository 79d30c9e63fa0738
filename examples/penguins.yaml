# The species of the Palmer penguins (Horst, Hill and Gorman; CC0). Put their penguins.csv beside this file.
data:
  train: {table: penguins.csv, target: species, ignore: [year]}
  valid: 0.2
model:
  - {type: dense, units: 16, activation: relu}
  - {type: dense}
loss: cross_entropy
optimizer: {rule: adam, lr: 0.01}
epochs: 30
