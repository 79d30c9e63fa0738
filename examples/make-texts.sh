#!/usr/bin/env bash
# Writes the King James Bible as running text, bible.txt, and as verses.csv, whose labels are the testaments.
# Needs Debian's bible-kjv.
#
#   examples/make-texts.sh OUT_FOLDER
set -euo pipefail
out=${1:?usage: make-texts.sh OUT_FOLDER}
if ! command -v bible >/dev/null; then
  echo "make-texts.sh needs bible: apt-get install bible-kjv" >&2
  exit 1
fi

# verses RANGE prints each on a line, without its number
verses() {
  bible -f "$1" | cut -d' ' -f2-
}

mkdir -p "$out"
verses gen1:1-rev22:21 >"$out/bible.txt"
{
  echo label,text
  verses gen1:1-deu34:12 | sed 's/.*/old,"&"/'
  verses mat1:1-rev22:21 | sed 's/.*/new,"&"/'
} >"$out/verses.csv"
echo "bible.txt and verses.csv in $out"
