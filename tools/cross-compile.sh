#!/usr/bin/env bash
# Compiles every kernel variant that the self-test builds under the gpu preset for AMD, NVIDIA and SPIR, with clang.
# tools/gpu-counts.sh goes on to the vendors' machine code.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh

install_packages clang
build release gpu-tracer
variants=$(for engine in native clblast; do
  DISGUISE=nvidia CLEAT_MATMUL=$engine build/gpu-tracer selftest
done | sed -n 's/^variant \(.*[^ ]\) *$/\1/p' | sort -u)
# For the cpu preset alone.
unbuilt=(attention_tiled.cl batchnorm_pairs.cl conv_{channels_last,direct,indirect,interleaved,phases,pointwise,winograd}.cl
  matmul_{cpu,thin}.cl recurrence_sweep.cl transpose_cpu.cl)
missed=$(cd kernels/cl && grep -l '^KERNEL' -- *.cl | grep -vxFf <(cut -d' ' -f1 <<<"$variants" && printf '%s\n' "${unbuilt[@]}")) || true
if [[ $missed ]]; then
  echo "The self-test builds no kernel of: ${missed//$'\n'/ }" >&2
  exit 1
fi

compile_for() {
  # shellcheck disable=SC2086 # a target is several words
  (cd kernels/cl && xargs -L 1 -P "$(getconf _NPROCESSORS_ONLN)" \
    clang -cl-std=CL1.2 -cl-single-precision-constant -O1 -Werror -Wno-pass-failed -Wno-constant-logical-operand \
    -S -o /dev/null -target $1 <<<"$variants")
}

for target in 'amdgcn-amd-amdhsa -mcpu=gfx1030 -nogpulib' nvptx64 'spir64 -emit-llvm'; do
  { clang --version && echo "$variants" && cat tools/cross-compile.sh kernels/cl/*; } | unless_passed compile_for "$target"
  echo "${target%% *}: $(wc -l <<<"$variants") variants compile"
done
