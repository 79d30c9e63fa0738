#!/usr/bin/env bash
# Counts launches, registers and the like for NVIDIA, AMD and Intel, with no GPU, and fails past a limit.
#   tools/gpu-counts.sh [--all] [--lines LINES] [--verbose]
# --all adds every variant of the self-test and the memory traffic, and rewrites the tables in docs/performance.md.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh

toolchains=$CLEAT_DEV_CACHE/gpu

# Debian 12's compilers are unpacked and not installed, so that Intel's driver is not registered.
unpack_compilers() {
  [[ -f "$toolchains/root/.complete" ]] && return
  mkdir -p "$toolchains/packages"
  (cd "$toolchains/packages" && apt-get download -qq intel-opencl-icd libigc1 libigdfcl1 libigdgmm12 libopencl-clang14 \
    libllvmspirvlib14 clang-19 libclang-cpp19 libllvm19 libclang-common-19-dev libclc-19 2> >(grep -v '^W: ' >&2))
  for package in "$toolchains"/packages/*.deb; do
    dpkg -x "$package" "$toolchains/root"
  done
  touch "$toolchains/root/.complete"
}

install_packages python3 libllvm14 libclang-cpp14
build release gpu-tracer
unpack_compilers
# Debian's build of these has no recent cards.
install_from_conda "$toolchains/rocm" --no-deps rocm-device-libs=6.4.3
if command -v ptxas >/dev/null; then
  install_from_conda "$toolchains/nvdisasm" cuda-nvdisasm
fi
if [[ " $* " == *' --all '* ]]; then
  install_packages g++ oclgrind liboclgrind-dev llvm-14-dev
  g++ -std=c++17 -O2 -fno-rtti -Wall -Werror -shared -fPIC -isystem /usr/lib/llvm-14/include tools/gpu/accesses.cpp \
    -o "$toolchains/accesses.so" /usr/lib/*/liboclgrind-[0-9]*.so
fi
PYTHONPATH=benchmarks python3 tools/gpu/counts.py "$@"
