# A language model of characters. See docs/corpus.md.
#
#   examples/make-texts.sh texts
#   cleat train examples/characters.yaml --out runs/characters --set data.train.corpus=texts/bible.txt
#   cleat generate runs/characters/model.safetensors --prompt 'And the king said' --temperature 0.7
data:
  train: {corpus: bible.txt, window: 128, tokens: characters}
  valid: 0.02
model:
  - {type: embedding, units: 64}
  - {type: lstm, units: 384}
  - dense
loss: cross_entropy
optimizer: {rule: adam, lr: 0.004, cosine_steps: all, clip_global_norm: 1}
batch_size: 32
epochs: 2
