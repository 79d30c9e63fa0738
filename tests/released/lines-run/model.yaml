# The release trained on the one true PNG, and skipped the JPEG and the JPEG that is named as a PNG.
data:
  train: {lines: lines, height: 8}
  valid: {lines: lines}
model: [columns, dense]
loss: ctc
epochs: 1
