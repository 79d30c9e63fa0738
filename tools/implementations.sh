#!/usr/bin/env bash
# Runs the self-test, and a short training of every layer type, on each OpenCL implementation that needs no GPU, under
# both presets and both matmul engines.
#   tools/implementations.sh [--short] [pocl] [pocl7] [intel] [rusticl] [oclgrind]
# --short runs one vector an op, with smaller groups in Oclgrind, by default on Debian's three, and
# on Rusticl only with its default preset and engine.
# pocl7 and intel come from conda-forge, by micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh
source tools/oclgrind/run.sh

short=
largest_group=256
if [[ ${1:-} == --short ]]; then
  short=yes
  largest_group=64
  shift
  (($#)) || set -- pocl rusticl oclgrind
fi
(($#)) || set -- pocl pocl7 intel rusticl oclgrind

install_packages mesa-opencl-icd oclgrind
build release cleat_command
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp build/cleat "$work"
cd "$work"
export CLEAT_CACHE_DIR=$work

prepare_vectors() {
  local name
  mkdir few products no-products
  for name in agreement_squared batch_norm_4d constraints_prune_edge cross_entropy_mean ctc_tiny_first ctc_greedy_first \
    ctc_beam_first diffusion_schedule_short diffusion_step_short embedding_repeats glove max_pool2d_plain normal_narrow \
    optimizer_adam sparse_adagrad_defaults truncated_normal_narrow; do
    cp "$root/vectors/$name.safetensors" no-products
  done
  cp "$root"/vectors/{conv2d_padding,dense_relu,lstm_both_lengths,mlp_relu_softmax}.safetensors products
  cp products/* no-products/* few
  [[ $short ]] || cp "$root"/vectors/{conv2d,dense,lstm,mlp}_* products
}

prepare_data() {
  cp "$root"/tests/implementations/*.yaml .
  mkdir lines
  cp "$root/tests/released/line.png" lines/1.png
  cp "$root/tests/released/line.png" lines/2.png
  echo a >lines/1.txt
  echo ab >lines/2.txt
  printf '\0\0\10\2\0\0\0\4\0\0\0\2\1\2\3\4\5\6\7\0' >tokens.idx
  printf '\0\0\10\2\0\0\0\4\0\0\0\2\1\0\0\1\1\0\0\1' >shares.idx
}

# on IMPLEMENTATION COMMAND...
on() {
  local name=$1 environment=$root/build-drivers/$1
  shift
  case $name in
  pocl) OCL_ICD_VENDORS=pocl.icd "$@" ;;
  pocl7) OCL_ICD_VENDORS=$environment/etc/OpenCL/vendors "$@" ;;
  intel) OCL_ICD_VENDORS=$environment/etc/OpenCL/vendors LD_PRELOAD=$environment/lib/libstdc++.so.6 "$@" ;;
  rusticl) OCL_ICD_VENDORS=rusticl.icd RUSTICL_ENABLE=llvmpipe LP_CL=1 "$@" ;;
  oclgrind) under_oclgrind "$@" ;;
  *) echo "unknown implementation $name" >&2 && return 1 ;;
  esac
}

# The loss must fall, and end where it did on the first implementation.
train() {
  on "$1" ./cleat train "$2.yaml" --out run --overwrite || return
  grep -o '"loss": [^,}]*' run/metrics.jsonl | cut -d' ' -f2 | paste -s >losses
  [[ -f $2.losses ]] || cp losses "$2.losses"
  paste losses "$2.losses" | awk '{ print "losses:", $0; exit !($2 < $1 && ($2 - $4) ^ 2 < (1e-3 * $4) ^ 2) }'
}

# Unoptimised, a tiled product runs over ten times slower, so the check that needs that sees fewer cases.
check_gpu_values() {
  if [[ $short ]]; then
    on oclgrind ./cleat selftest --vectors no-products
  else
    on oclgrind ./cleat selftest --vectors few && train oclgrind graph
  fi
}

check() {
  local vectors=() optimised=
  if [[ $1 == oclgrind && $CLEAT_PRESET == gpu ]]; then
    [[ $CLEAT_MATMUL == clblast ]] || check_gpu_values || return
    optimised=yes
  fi
  # A simulator cannot finish the large cases, and llvmpipe's cpu preset cannot pass them.
  [[ $1 == oclgrind || $1$CLEAT_PRESET == rusticlcpu ]] && vectors=(--quick)
  [[ $short ]] && vectors=(--vectors few)
  # Only these vectors depend on the engine.
  [[ $CLEAT_MATMUL == clblast && ($short || $1 == oclgrind || $CLEAT_SETTINGS) ]] && vectors=(--vectors products)
  on "$1" ./cleat selftest "${vectors[@]}" && train "$1" tokens && { [[ $CLEAT_SETTINGS ]] || train "$1" lines; } &&
    { [[ $CLEAT_MATMUL == clblast ]] || train "$1" graph; }
}

failures=0
# attempt IMPLEMENTATION PRESET ENGINE [SETTINGS]
attempt() {
  local start=$SECONDS verdict=passed
  CLEAT_PRESET=$2 CLEAT_MATMUL=$3 CLEAT_SETTINGS=${4:-} check "$1" >log 2>&1 || verdict=FAILED
  # cleat is right to fall back from an engine or algorithm that is wrong, but then that one has not been run.
  grep -qE 'takes? over' log && verdict=FAILED
  printf '%-9s %-4s %-8s %-22s %s in %d s\n' "$1" "$2" "$3" "${4:-}" "$verdict" $((SECONDS - start))
  [[ $verdict == passed ]] && return
  grep -v 'warnings\? generated' log | tail -30
  failures=$((failures + 1))
}

prepare_vectors
prepare_data
for implementation in "$@"; do
  case $implementation in
  pocl7) install_from_conda "$root/build-drivers/pocl7" pocl-cpu ;;
  intel) install_from_conda "$root/build-drivers/intel" intel-opencl-rt ;;
  oclgrind) prepare_oclgrind "$root/tools/oclgrind" "$largest_group" ;;
  esac
  attempt "$implementation" gpu native
  [[ $short && $implementation == rusticl ]] && continue
  attempt "$implementation" cpu native
  [[ $short && $implementation != pocl ]] || attempt "$implementation" cpu clblast
  [[ $short && $implementation == oclgrind ]] || attempt "$implementation" gpu clblast
  [[ $short && $implementation != pocl ]] || attempt "$implementation" gpu clblast clblast_padded.from=1
done
((failures == 0))
