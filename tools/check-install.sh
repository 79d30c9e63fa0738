#!/usr/bin/env bash
# Installs cleat from a copy of the checkout, removes the copy, and then uses it as a stranger would.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh

install_packages git file dpkg-dev libopenmpi-dev
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/source"
git ls-files --cached --others --exclude-standard | xargs cp --parents -t "$work/source"
cd "$work"
export CLEAT_CACHE_DIR=$work CCACHE_BASEDIR=$work CMAKE_BUILD_PARALLEL_LEVEL
CMAKE_BUILD_PARALLEL_LEVEL=$(getconf _NPROCESSORS_ONLN)
cp -r source/tests/outside source/tests/released/run-1 source/examples/{predict.c,custom-activation.c,example.h} .
mkdir vectors
cp source/vectors/dense_relu.safetensors vectors

quietly() {
  "$@" >log 2>&1 || { cat log >&2 && return 1; }
}

# outside FOLDER PROGRAM CMAKE_OPTION...
outside() {
  quietly cmake -S outside -B "$1" -DPROGRAM="$work/$2" "${@:3}"
  quietly cmake --build "$1"
}

echo "== FetchContent, with the core alone"
git -C source init -qb main
git -C source add -A
git -C source -c user.name=cleat -c user.email= commit -qm copy
outside fetched custom-activation.c -DREPOSITORY="file://$work/source" -DCLEAT_CORE_ONLY=ON \
  -DCMAKE_SHARED_LINKER_FLAGS=-Wl,--no-undefined
quietly fetched/with_cleat
quietly fetched/with_static

echo "== cmake --install and CPack"
quietly cmake -S source -B source/build -DCLEAT_TESTS=OFF -DCMAKE_C_FLAGS_RELEASE='-O0 -flto'
quietly cmake --build source/build
quietly cmake --install source/build --prefix first
quietly cpack --config source/build/CPackConfig.cmake
depends=$(dpkg-deb --field cleat_*.deb Depends)
[[ $depends == *libclblast* && $depends == *libzip* && $depends == *opencl-icd* && $depends != *mpi* ]]
rm -rf source fetched
mv first prefix
PATH=$work/prefix/bin:$PATH
libraries=$(dirname prefix/lib*/libcleat.so)
if { nm -D --defined-only "$libraries"/libcleat{,-mpi}.so && nm -g --defined-only "$libraries/libcleat.a"; } |
  awk 'NF == 3 { print $3 }' | grep -v '^cleat_'; then
  exit 1
fi

echo "== the installed command"
quietly cleat train run-1/model.yaml --out run
quietly cleat selftest --vectors vectors
cleat predict run/model.safetensors run-1/rows.csv >expected
bash -c 'source prefix/share/bash-completion/completions/cleat
  COMP_WORDS=(cleat train --res) COMP_CWORD=2; _cleat cleat --res train; [[ $COMPREPLY == --resume ]]'

echo "== find_package and pkg-config"
outside found predict.c -DCMAKE_PREFIX_PATH="$work/prefix"
export PKG_CONFIG_PATH=$libraries/pkgconfig
read -ra shared <<<"$(pkg-config --cflags --libs cleat)"
read -ra static <<<"$(pkg-config --cflags --libs --static cleat | sed 's/-lcleat/-l:libcleat.a/')"
cc predict.c "${shared[@]}" -Wl,-rpath,"$work/$libraries" -o found/by_pkg_config
cc predict.c "${static[@]}" -o found/static_by_pkg_config
for program in with_cleat with_static by_pkg_config static_by_pkg_config; do
  "found/$program" run/model.safetensors run-1/rows.csv | cut -f1 | cmp - expected
done
