#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests of the library and of the Python package.
# With arguments it runs only the first, and they go to Criterion, as in --filter 'matmul/*'.
# PRESET=sanitizers runs them under AddressSanitizer and UndefinedBehaviorSanitizer.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh

preset=${PRESET:-release}
folder=build
if [[ $preset == sanitizers ]]; then
  folder='build-sanitizers'
  # The leak checker can misjudge the thread-local storage of libraries that a driver loads, and crash scanning it.
  export ASAN_OPTIONS=intercept_tls_get_addr=0
  export OCL_ICD_VENDORS=${OCL_ICD_VENDORS:-pocl.icd} # Mesa's drivers leak as soon as they are loaded
  export LSAN_OPTIONS="suppressions=$PWD/tests/driver-leaks.txt:print_suppressions=0"
fi

install_packages dataset-fashion-mnist libcriterion-dev gnuplot-nox pango1.0-tools fonts-dejavu-core \
  imagemagick bible-kjv espeak-ng sox libsox-fmt-mp3 locales libopenmpi-dev openmpi-bin zip
build "$preset"
log=$(mktemp)
trap 'rm "$log"' EXIT
# One test at a time, since processes that build into PoCL's cache together can corrupt it.
"$folder/tests/cleat_tests" --jobs 1 "$@" 2>&1 | tee "$log"
# Criterion only warns of a crash or a leak that comes after a test's last assertion.
if grep -qE 'crashed during|Sanitizer' "$log"; then
  exit 1
fi
if (($# == 0)) && [[ $preset == release ]]; then
  tools/test-python.sh
fi
