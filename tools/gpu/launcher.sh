#!/usr/bin/env bash
# The command `cleat` in a bundle, which runs it with the bundle's libraries.
here=$(dirname "$(realpath "$0")")
export LD_LIBRARY_PATH=$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
# A container often has NVIDIA's OpenCL library without the file that names it to the loader.
if [[ -z ${OCL_ICD_VENDORS:-} ]] && ! grep -qs nvidia /etc/OpenCL/vendors/*.icd; then
  for library in {/usr/local/nvidia/lib*,/usr/lib/*-linux-gnu,/usr/lib64}/libnvidia-opencl.so.1; do
    [[ -e $library ]] || continue
    export OCL_ICD_VENDORS=$library LD_LIBRARY_PATH=$LD_LIBRARY_PATH:${library%/*}
    break
  done
fi
exec "$here/lib/cleat" "$@"
