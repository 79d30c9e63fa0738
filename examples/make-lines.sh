#!/usr/bin/env bash
# Renders each line of a text as NNNN.png with NNNN.gt.txt, for trying OCR without scans.
# Needs Debian's pango1.0-tools and fonts-dejavu-core.
#
#   examples/make-lines.sh OUT_FOLDER [TEXT_FILE [FONT]]
set -euo pipefail
out=${1:?usage: make-lines.sh OUT_FOLDER [TEXT_FILE [FONT]]}
font=${3:-DejaVu Serif}
if ! command -v pango-view >/dev/null; then
  echo "make-lines.sh needs pango-view: apt-get install pango1.0-tools fonts-dejavu-core" >&2
  exit 1
fi

if [[ -n ${2:-} ]]; then
  text=$(<"$2")
else
  text=$(tr -s '[:space:]' ' ' </usr/share/common-licenses/GPL-3 | fold -s -w 36)
fi

mkdir -p "$out"
count=0
while read -r line; do
  [[ -n $line ]] || continue
  count=$((count + 1))
  printf -v stem '%s/%04d' "$out" "$count"
  printf '%s\n' "$line" >"$stem.gt.txt"
  pango-view --no-display --font "$font $((18 + count % 5))" --margin 4 --text "$line" --output "$stem.png"
done <<<"$text"
echo "$count lines in $out"
