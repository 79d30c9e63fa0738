#!/usr/bin/env bash
# Fails if the libraries differ from the interface in abi/ by more than added functions. --record rewrites that record,
# which is right only after additions: new functions, or fields at the end of a struct that may grow.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh

install_packages abigail-tools libopenmpi-dev
build sanitizers # for its debugging information
for library in libcleat libcleat-mpi; do
  abidw --headers-dir include/cleat --drop-private-types --exported-interfaces-only --no-corpus-path --no-comp-dir-path \
    --no-show-locs --no-elf-needed --no-architecture --type-id-style hash --suppressions abi/private.txt \
    "build-sanitizers/$library.so" >"build-sanitizers/$library.abi"
  if [[ ${1:-} == --record ]]; then
    cp "build-sanitizers/$library.abi" abi/
  else
    abidiff --no-added-syms "abi/$library.abi" "build-sanitizers/$library.abi"
  fi
done
