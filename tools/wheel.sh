#!/usr/bin/env bash
# Builds a wheel that carries its libraries, into build-wheel/dist. Then it installs that in a new virtual environment
# outside the checkout, and trains a model there. The wheel needs a C library at least as new as this machine's.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh

install_packages
wheel_tools=$(python_environment scikit-build-core==0.11.6 auditwheel==6.4.2 patchelf==0.17.2.4)
rm -rf build-wheel/{bare,dist}
"$wheel_tools/pip" wheel --quiet --no-deps --no-build-isolation --wheel-dir build-wheel/bare -C build-dir=build-wheel .
PATH=$wheel_tools:$PATH auditwheel repair --strip --wheel-dir build-wheel/dist build-wheel/bare/*.whl
wheel=$(realpath build-wheel/dist/*.whl)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp tests/released/run-1/{model.yaml,rows.csv} "$work"
cd "$work"
python3 -m venv environment
environment/bin/pip install --quiet "$wheel"
environment/bin/python -c '
import cleat
print(*cleat.train("model.yaml", "run", progress=False).model.predict("rows.csv"), sep="\n")' >answers
environment/bin/cleat predict run/model.safetensors rows.csv | cmp - answers

# Only the run times of C and C++, and zlib, may come from the system.
if ldd environment/lib/*/site-packages/cleat/{bin/cleat,lib/libcleat.so} | grep '=>' | grep -v cleat.libs |
  grep -vE '^\s*lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s|z)\.so'; then
  exit 1
fi
echo "Wrote $wheel"
