#!/usr/bin/env bash
# Tests the Python package and ONNX export. With --torch, it installs PyTorch and tests cleat.torch instead.
# Other arguments go to pytest, as in -k onnx.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh

install_packages pango1.0-tools fonts-dejavu-core imagemagick
if [[ ${1:-} == --torch ]]; then
  shift
  install_from_conda "$CLEAT_DEV_CACHE/torch" python=3.12 pytorch-cpu torchvision pytest
  python=$CLEAT_DEV_CACHE/torch/bin/python
  tests=(python/tests/bridge)
else
  python=$(python_environment pytest==8.4.2 numpy==2.2.6 pandas==2.3.3 onnx==1.19.1 onnxruntime==1.23.2 pyyaml==6.0.3)/python
  tests=(python/tests --ignore python/tests/bridge)
fi

build release
rm -rf build/python
mkdir build/python
cp -r python/cleat build/python
cmake --install build --component python --prefix build/python >/dev/null
PYTHONPATH=$PWD/build/python PYTHONDONTWRITEBYTECODE=1 "$python" -m pytest --quiet -p no:cacheprovider "${tests[@]}" "$@"
