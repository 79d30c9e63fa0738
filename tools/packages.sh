# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, and builds.

build_packages=(gcc libc6-dev make cmake pkg-config ocl-icd-opencl-dev libclblast-dev pocl-opencl-icd libjansson-dev
  libcsv-dev libexif-dev libfribidi-dev libicu-dev libjpeg-dev libkissfft-dev libpng-dev libpopt-dev libprotobuf-c-dev
  libsndfile1-dev libsoxr-dev libtiff-dev libutf8proc-dev libwebp-dev libxml2-dev libyaml-dev libzip-dev
  protobuf-c-compiler zlib1g-dev)

# Downloaded tools, and records of checks that have passed, which every checkout shares. It is safe to delete.
export CLEAT_DEV_CACHE=${CLEAT_DEV_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/cleat-dev}

is_installed() {
  [[ $(dpkg-query --show --showformat '${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

# install_packages [EXTRA_PACKAGE...]
install_packages() {
  set -- "${build_packages[@]}" "$@"
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. If the build fails, install your system's versions of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}" >&2
  # The locks, here and in build, let these scripts run side by side.
  flock tools/packages.sh "${as_root[@]}" apt-get update -qq
  flock tools/packages.sh "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# build PRESET [TARGET], which is silent unless it fails
build() {
  local log
  log=$(flock "build-$1.lock" cmake --preset "$1" ${CLEAT_WERROR:+"-DCLEAT_WERROR=$CLEAT_WERROR"} 2>&1 &&
    flock "build-$1.lock" cmake --build --preset "$1" --parallel "$(getconf _NPROCESSORS_ONLN)" ${2:+--target "$2"} 2>&1) && return
  echo "$log" >&2
  return 1
}

# install_from_conda FOLDER PACKAGE..., unless the folder already holds an environment
install_from_conda() {
  [[ -f $1/.complete ]] && return
  if ! command -v micromamba >/dev/null; then
    echo "Install micromamba, which is needed for these packages of conda-forge: ${*:2}" >&2
    return 1
  fi
  echo "Installing with micromamba: ${*:2}" >&2
  micromamba create --yes --quiet --channel conda-forge --prefix "$@" >/dev/null
  touch "$1/.complete"
}

# python_environment REQUIREMENT... prints the bin folder of a virtual environment that has them
python_environment() {
  local folder
  folder=$CLEAT_DEV_CACHE/python-$(echo "$*" | sha256sum | cut -c1-12)
  if [[ ! -f $folder/.complete ]]; then
    install_packages python3-venv && python3 -m venv --clear "$folder" && "$folder/bin/pip" install --quiet "$@" >&2 &&
      touch "$folder/.complete" || return
  fi
  echo "$folder/bin"
}

# unless_passed COMMAND..., with all else that its verdict depends on as standard input
unless_passed() {
  local record
  record=$CLEAT_DEV_CACHE/passed/$({ echo "$*" && cat; } | sha256sum | cut -d' ' -f1)
  [[ -e $record ]] && return
  "$@" </dev/null || return
  mkdir -p "$(dirname "$record")"
  touch "$record"
}
