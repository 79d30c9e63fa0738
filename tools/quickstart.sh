#!/usr/bin/env bash
# Installs what is missing, builds cleat, and trains the Fashion-MNIST example.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh

install_packages dataset-fashion-mnist
echo "Building..." >&2
build release cleat_command
build/cleat train examples/fashion-mnist.yaml --out runs/fashion-mnist --overwrite

data=/usr/share/datasets/fashion-mnist
cat <<EOF

The learning curves are in runs/fashion-mnist/curves.svg. Next, try:

  build/cleat eval runs/fashion-mnist/model.safetensors $data/t10k-{images-idx3,labels-idx1}-ubyte.gz
  build/cleat predict runs/fashion-mnist/model.safetensors $data/t10k-images-idx3-ubyte.gz | head
  build/cleat train examples/fashion-mnist.yaml --out runs/adamw --set optimizer.variant=adamw
  build/cleat selftest

docs/model-file.md shows how to describe a model of your own, and docs/library.md how to train from C.
EOF
