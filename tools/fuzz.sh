#!/usr/bin/env bash
# Fuzzes the readers of users' files with libFuzzer: tools/fuzz.sh [RUNS [SEED]]. A failing input is kept in build-fuzz.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh

install_packages clang libclang-rt-dev imagemagick sox zip
flags=(-O1 -g '-fsanitize=address,undefined' -fno-sanitize-recover=all)
cmake -S . -B build-fuzz -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=None -DCLEAT_PROGRAMS=OFF -DCLEAT_MPI=OFF \
  -DCMAKE_C_FLAGS="${flags[*]} -fsanitize=fuzzer-no-link" >/dev/null
cmake --build build-fuzz --target cleat_internal --parallel "$(getconf _NPROCESSORS_ONLN)" >/dev/null
read -ra libraries <<<"$(pkg-config --libs clblast fribidi icu-uc jansson kissfft-float libexif libjpeg libpng libtiff-4 \
  libutf8proc libwebp libwebpdemux libxml-2.0 libzip sndfile soxr yaml-0.1 zlib)"
clang "${flags[@]}" -fsanitize=fuzzer -D_GNU_SOURCE -Iinclude -Isrc -Ikernels/cl \
  "$(pkg-config --cflags-only-I libxml-2.0 | xargs)" tests/fuzz/readers.c src/import/{kraken_meta,vgsl}.c \
  build-fuzz/libcleat_internal.a "${libraries[@]}" -lcsv -lOpenCL -lm -o build-fuzz/fuzz

cd build-fuzz
rm -rf corpus && mkdir corpus
# seed READER, with the file on standard input
seed() {
  { printf %s "$1" && cat; } >"$(mktemp -p corpus)"
}
released=../tests/released
printf "\x93NUMPY\1\0\x39\0{'descr': '<i2', 'fortran_order': True, 'shape': (2, 1)}\n\1\0\2\0" >x.npy
seed 0 <x.npy
gzip <x.npy | seed 0
zip -q0 - x.npy | seed 0
printf '\0\0\10\1\0\0\0\2ab' | seed 0
seed 1 <$released/run-1/checkpoint.safetensors
seed 1 <$released/run-1/table-model.safetensors
seed 2 <$released/run-1/rows.csv
tr ,. ';,' <$released/run-1/rows.csv | iconv -t UTF-16 | seed 2
printf 'A title\n1.5,"a ""b""",NA\n2,c,3\n' | tee >(seed 3) | seed 4
seed 5 <../examples/ocr.yaml
printf 'caf\xe9\r\n' | seed 6
seed 7 <$released/line.png
for format in jpg tif webp; do
  convert $released/line.png -resize 25% -orient RightTop $format:- | seed 7
done
seed 8 <../tests/fuzz/alto.xml
seed 8 <../tests/fuzz/page.xml
echo '{"u": {"codec": {"a": [1]}, "vgsl": "[1,9,0,1 Cr{C}3,3,2 Gn{G}1 Do0.1,2 Mp2,2 S1(1x0)1,3 Lbx{L}2 O{O}1c2]"}}' | seed 9
printf 'text,kind\n"A b, c\xe2\x80\x99d",x\ne f,y\n' | tee >(seed :) | seed ';'
printf '2 2\na 1 2\nb c 3 4\n' | seed '<'
for format in wav flac; do
  sox -Rn -r 4000 -c 2 -b 16 -t $format - synth 0.02 sine 500 2>/dev/null | seed '='
done
convert $released/line.png -resize 25% -type TrueColor jpg:- | seed '>'
./fuzz -runs="${1:-30000}" -seed="${2:-1}" -max_len=8192 -timeout=20 corpus 2>fuzz.log || { tail -40 fuzz.log && exit 1; }
tail -1 fuzz.log
