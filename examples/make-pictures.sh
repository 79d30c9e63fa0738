#!/usr/bin/env bash
# Draws discs, squares and triangles on cloudy grounds, as JPEG files of many sizes in a subfolder for each shape.
# Needs Debian's imagemagick.
#
#   examples/make-pictures.sh OUT_FOLDER [COUNT_OF_EACH]
set -euo pipefail
out=${1:?usage: make-pictures.sh OUT_FOLDER [COUNT_OF_EACH]}
count=${2:-60}
if ! command -v convert >/dev/null; then
  echo "make-pictures.sh needs convert: apt-get install imagemagick" >&2
  exit 1
fi

declare -A outlines=([disc]='circle 0,0 0,70' [square]='rectangle -60,-60 60,60' [triangle]='polygon 0,-80 70,40 -70,40')
RANDOM=1
for shape in disc square triangle; do
  mkdir -p "$out/$shape"
  for ((number = 1; number <= count; number++)); do
    width=$((260 + RANDOM % 140)) height=$((260 + RANDOM % 60))
    place="translate $((width / 2 - 20 + RANDOM % 40)),$((height / 2 - 20 + RANDOM % 40)) rotate $((RANDOM % 360))"
    convert -seed $RANDOM -size ${width}x$height plasma:fractal -fill "hsl($((RANDOM % 360)),80%,20%)" \
      -draw "$place ${outlines[$shape]}" "$out/$shape/$number.jpg"
  done
done
echo "$((3 * count)) pictures in $out"
