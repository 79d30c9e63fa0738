#!/usr/bin/env bash
# Builds cleat-bundle.tar.gz: the command, its libraries and device-report.sh, for a machine that has a GPU's driver and
# nothing else. That machine needs the same kind of processor, and a C library at least as new as this one's.
#   tools/bundle.sh [ARCHIVE]
set -euo pipefail
archive=$(realpath "${1:-cleat-bundle.tar.gz}")
cd "$(dirname "$0")/.."
source tools/packages.sh

install_packages
build release cleat_command
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
bundle=$work/cleat-bundle
install -D --strip build/cleat "$bundle/lib/cleat"
# The C and C++ run times stay the other machine's, since its driver may need newer ones.
ldd build/cleat | awk '$3 ~ /^\// && $1 !~ /^lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s)\.so/ { print $3 }' |
  xargs install -m 644 -t "$bundle/lib"
install tools/gpu/launcher.sh "$bundle/cleat"
install -t "$bundle" tools/device-report.sh
install -m 644 -t "$bundle" benchmarks/peer_{steps,workloads,networks,torch}.py LICENSE
tar -czf "$archive" -C "$work" cleat-bundle
echo "Wrote $archive. Unpack it anywhere, and run cleat-bundle/device-report.sh."
