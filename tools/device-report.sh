#!/usr/bin/env bash
# Runs the self-test, the tuner and the benchmarks on a device, and writes cleat-report.txt for cleat's maintainers.
#   tools/device-report.sh [DEVICE]
# DEVICE is gpu by default, so that a missing driver fails and the CPU is not tested in its place.
# BUDGET is the tuner's, in seconds. CLEAT names a command to use in place of building one.
set -euo pipefail
report=$PWD/cleat-report.txt
export CLEAT_DEVICE=${1:-${CLEAT_DEVICE:-gpu}}
if [[ -z ${CLEAT:-} ]]; then
  cd "$(dirname "$0")/.."
  source tools/packages.sh
  install_packages
  build release cleat_command
  CLEAT=$PWD/build/cleat
fi

failures=0
# section TITLE COMMAND...
section() {
  local start=$SECONDS status=0
  printf '\n== %s\n' "$1" | tee -a "$report"
  "${@:2}" 2>&1 | sed -u "s|${HOME:-/nonexistent}/|~/|g" | tee -a "$report" || status=$?
  echo "status $status, $((SECONDS - start)) s" | tee -a "$report"
  ((status == 0)) || failures=$((failures + 1))
}

untuned=$(mktemp -d)
trap 'rmdir "$untuned"' EXIT
{
  "$CLEAT" --version
  uname -srm
  env | grep -E '^(CLEAT_(DEVICE|MATMUL|PRESET|SETTINGS)|CLBLAST_BUILD_OPTIONS)=' || true
} >"$report"
section "Devices" "$CLEAT" devices
if ((failures)); then
  echo "Install the device's driver, which docs/devices.md names, or give another DEVICE, such as cpu." >&2
  exit 1
fi
section "Self-test" env CLEAT_CACHE_DIR="$untuned" "$CLEAT" selftest
section "Self-test without CLBlast" env CLEAT_CACHE_DIR="$untuned" CLEAT_MATMUL=native "$CLEAT" selftest
section "Benchmarks" env CLEAT_CACHE_DIR="$untuned" "$CLEAT" bench --profile
section "Tuning" "$CLEAT" tune --budget "${BUDGET:-600}"
section "Self-test, tuned" "$CLEAT" selftest
section "Benchmarks, tuned" "$CLEAT" bench
if awk '/take over from CLBlast/ && !/rejected, since/ { found = 1 } END { exit !found }' "$report"; then
  echo "CLBlast does not work on this device, so cleat's own kernels took over." | tee -a "$report"
fi
echo "$failures sections failed. The report is $report; nothing has been sent."
((failures == 0))
