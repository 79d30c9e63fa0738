#!/usr/bin/env bash
# Installs the peers, times them in turn with cleat, and rewrites the tables and chart of docs/performance.md.
# It takes about half an hour, on an otherwise idle machine. Arguments go to benchmarks/compare.py; see its --help.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh

install_packages dataset-fashion-mnist
build release
# Each build of PyTorch wins somewhere: OpenBLAS on products, MKL on LSTMs.
install_from_conda "$PWD/build-peers/mkl" python=3.12 pytorch-cpu numpy pillow safetensors onnx onnxruntime
install_from_conda "$PWD/build-peers/openblas" python=3.12 'pytorch=*=cpu_generic*' jax optax pillow pip
python=build-peers/openblas/bin/python
$python -m pip install --quiet --root-user-action ignore tinygrad==0.14.0
$python benchmarks/compare.py "$@"
