#!/usr/bin/env bash
# Runs the self-test, the benchmarks and the tuner on a device, and PyTorch on CUDA if there is one, and writes
# cleat-report.txt for cleat's maintainers. It runs from a checkout, or from the bundle that tools/bundle.sh makes.
#   device-report.sh [DEVICE]
# DEVICE is gpu by default, so that a missing driver fails and the CPU is not tested in its place.
# BUDGET is the tuner's, in seconds. CLEAT names a command to use in place of building one, and PYTHON one with PyTorch.
set -euo pipefail
report=$PWD/cleat-report.txt
here=$(dirname "$(realpath "$0")")
budget=${BUDGET:-120} python=${PYTHON:-python3}
export CLEAT_DEVICE=${1:-${CLEAT_DEVICE:-gpu}}
if [[ -f $here/peer_steps.py ]]; then
  CLEAT=${CLEAT:-$here/cleat} peer=$here/peer_steps.py
else
  peer=$here/../benchmarks/peer_steps.py
fi
if [[ -z ${CLEAT:-} ]]; then
  cd "$here/.."
  source tools/packages.sh
  install_packages
  build release cleat_command
  CLEAT=$PWD/build/cleat
fi

# The tuner writes here, so the first runs are untuned and the user's own tuning file is left alone.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CLEAT_CACHE_DIR=$work

failures=0
# section TITLE COMMAND..., whose output also goes to "$work/TITLE". A driver that hangs costs only that section.
section() {
  local start=$SECONDS status=0
  printf '\n== %s\n' "$1" | tee -a "$report"
  timeout --foreground $((budget + 1200)) "${@:2}" 2>&1 | sed -u "s|${HOME:-/nonexistent}/|~/|g" | tee -a "$report" "$work/$1" ||
    status=$?
  echo "status $status, $((SECONDS - start)) s" | tee -a "$report"
  ((status == 0)) || failures=$((failures + 1))
}

# Prints a line "NAME MILLISECONDS" for each workload of a section.
times_in() {
  awk '$3 == "ms" && $5 == "launches" { print $1, $2 }' "$work/$1"
}

# A row for each workload, and a column for each run.
summarise() {
  local title
  for title in "Default engines" "Native engine" CLBlast Tuned; do
    times_in "$title" >"$work/$title.times"
  done
  touch "$work/torch.times"
  (cd "$work" && awk 'FILENAME ~ /^Default/ { names[++count] = $1 } $2 != "null" { ms[FILENAME, $1] = $2 }
    function cell(file, name) { return (file, name) in ms ? sprintf("%.3g", ms[file, name]) : "" }
    END {
      print "\n== Milliseconds a step, and the ratio of PyTorch on CUDA to the defaults\n"
      print "| Workload | Defaults | Native | CLBlast | Tuned | PyTorch | Ratio |\n| --- | --- | --- | --- | --- | --- | --- |"
      for (i = 1; i <= count; i++) {
        row = "| `" names[i] "`"
        for (f = 1; f < ARGC; f++) row = row " | " cell(ARGV[f], names[i])
        ratio = (ARGV[5], names[i]) in ms ? sprintf("%.2f", ms[ARGV[5], names[i]] / ms[ARGV[1], names[i]]) : ""
        print row " | " ratio " |"
      }
    }' {"Default engines","Native engine",CLBlast,Tuned,torch}.times)
}

{
  "$CLEAT" --version
  uname -srm
  env | grep -E '^(CLEAT_(DEVICE|MATMUL|PRESET|SETTINGS)|CLBLAST_BUILD_OPTIONS)=' || true
} >"$report"
section "Devices" "$CLEAT" devices
if ((failures)); then
  echo "Install the device's driver, or give another DEVICE, such as cpu." >&2
  exit 1
fi
section "Self-test" "$CLEAT" selftest
section "Self-test without CLBlast" env CLEAT_MATMUL=native "$CLEAT" selftest
section "Self-test on CLBlast" env CLEAT_MATMUL=clblast "$CLEAT" selftest
section "Default engines" "$CLEAT" bench --profile
section "Native engine" env CLEAT_MATMUL=native "$CLEAT" bench
section "CLBlast" env CLEAT_MATMUL=clblast "$CLEAT" bench
if "$python" -c 'import sys, torch; sys.exit(not torch.cuda.is_available())' 2>/dev/null; then
  times_in "Default engines" | cut -d' ' -f1 >"$work/names"
  section "PyTorch's device" "$python" -c 'import torch; print(torch.__version__, torch.cuda.get_device_name())'
  section "PyTorch on CUDA" "$python" "$peer" torch-cuda <"$work/names"
  grep -E '^([0-9.e-]+|null)$' "$work/PyTorch on CUDA" | paste -d' ' "$work/names" - | awk 'NF == 2' >"$work/torch.times" || true
else
  printf '\n%s has no PyTorch on CUDA, so there is no peer.\n' "$python" | tee -a "$report"
fi
section "Tuning" "$CLEAT" tune --budget "$budget"
section "Self-test, tuned" "$CLEAT" selftest
section "Tuned" "$CLEAT" bench
summarise | tee -a "$report"
if awk '/takes? over/ && !/rejected, since/ { found = 1 } END { exit !found }' "$report"; then
  echo "CLBlast or an algorithm does not work on this device, and another took over: see the warnings." | tee -a "$report"
fi
echo "$failures sections failed. The report is $report; nothing has been sent."
((failures == 0))
