data:
  train: {lines: lines, height: 4}
model:
  - {type: conv2d, name: stem, filters: 2, kernel: 3, padding: 1, bias: false}
  - {type: conv2d, filters: 2, kernel: 3, padding: 1, groups: 2}
  - {type: groupnorm, name: norm, groups: 1}
  - global_maxpool
  - {type: hardsigmoid, name: gate}
  - {type: multiply, name: gated, from: [norm, gate]}
  - {type: concat, from: [stem, gated]}
  - avgpool
  - columns
  - {type: positions, name: placed}
  - layernorm
  - {type: attention, name: heads, heads: 2, causal: true}
  - {type: add, from: [placed, heads]}
  - {type: gru, units: 3, direction: both}
  - {type: dense}
loss: ctc
optimizer: {rule: adam, lr: 0.05, clip_global_norm: 5}
epochs: 2
batch_size: 2
