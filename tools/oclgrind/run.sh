# shellcheck shell=bash
# Sourced by implementations.sh: runs a command under Oclgrind's checks. It keeps its files in the current folder.

# Prints the first two lines of each report as one. The rest of a report is indented, as nothing of cleat's is.
list_reports() {
  awk '/^\t/ && before ~ /^[^\t]/ { print before $0 } /^(Oclgrind:|OCLGRIND)/; { before = $0 }' "$1"
}

# Fails if the command does, or on a report that allowed.txt does not list. Reports are read from stderr, since --log
# leaves out those about API calls. The check for uninitialised values does not know all that LLVM's optimiser emits, so
# kernels are unoptimised. With optimised=yes, that one check is off instead.
under_oclgrind() {
  local status=0 values=(--uninitialized --build-options '-cl-opt-disable -Dalways_inline=')
  [[ ${optimised:-} ]] && values=()
  # shellcheck disable=SC2016 # the inner shell expands these
  SHIM=${shim-$PWD/transfers.so} oclgrind --data-races --check-api "${values[@]}" --local-mem-size 32768 \
    --max-wgsize "$oclgrind_group" --max-errors 100000000 \
    sh -c 'LD_PRELOAD=$SHIM:$LD_PRELOAD exec "$@"' sh "$@" 2>reports || status=$?
  grep -vE $'^(\t|$)' reports | uniq >&2
  list_reports reports | grep -vEf allowed >refused
  [[ -s refused ]] && head -20 refused >&2 && return 1
  return $status
}

# probe NAME [REPORT]: it must be refused with that report, or pass if there is none
probe() {
  if under_oclgrind ./probes "$1" 2>probe.log; then
    [[ -z ${2:-} ]] && return
  else
    [[ ${2:-} ]] && grep -q "$2" refused && return
  fi
  cat probe.log >&2
  echo "Oclgrind's checks cannot be trusted: the probe $1 should draw ${2:+the report: }${2:-no report}" >&2
  return 1
}

# prepare_oclgrind THIS_FOLDER LARGEST_GROUP
prepare_oclgrind() {
  oclgrind_group=$2
  cc -shared -fPIC -D_GNU_SOURCE "$1/transfers.c" -o transfers.so
  cc "$1/probes.c" -o probes -lOpenCL
  grep -vE '^(#|$)' "$1/allowed.txt" >allowed

  probe two-writes
  probe after-release
  probe unused-gap
  probe used-gap 'Uninitialized value'
  probe uninitialised 'Uninitialized value'
  probe out-of-bounds 'Invalid read'
  probe race 'data race'
  probe skipped-barrier 'divergence'
  optimised=yes probe race 'data race'
  optimised=yes probe out-of-bounds 'Invalid read'
  probe bad-call 'clCreateBuffer'
  local name
  for name in two-writes after-release; do
    shim='' probe $name 'Uninitialized value' 2>/dev/null || echo "This Oclgrind does not need transfers.c for $name." >&2
  done
}
