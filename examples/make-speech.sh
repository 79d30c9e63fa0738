#!/usr/bin/env bash
# Speaks in many voices: the ten digits into words/, a subfolder for each, and phrases with their texts into sentences/.
# Needs Debian's espeak-ng.
#
#   examples/make-speech.sh OUT_FOLDER [TAKES [PHRASES]]
set -euo pipefail
out=${1:?usage: make-speech.sh OUT_FOLDER [TAKES [PHRASES]]}
takes=${2:-40} phrases=${3:-1000}
if ! command -v espeak-ng >/dev/null; then
  echo "make-speech.sh needs espeak-ng: apt-get install espeak-ng" >&2
  exit 1
fi

# speak TEXT FILE
speak() {
  local voices=(m1 m2 m3 m4 f1 f2 f3 f4)
  espeak-ng -v "en-us+${voices[RANDOM % 8]}" -s $((130 + RANDOM % 50)) -p $((30 + RANDOM % 40)) -w "$2" "$1"
}

RANDOM=1
for word in zero one two three four five six seven eight nine; do
  mkdir -p "$out/words/$word"
  for ((take = 1; take <= takes; take++)); do
    speak $word "$out/words/$word/$take.wav"
  done
done

mkdir -p "$out/sentences"
mapfile -t -n "$phrases" texts < <(tr -cs '[:alpha:]' ' ' </usr/share/common-licenses/GPL-3 | tr '[:upper:]' '[:lower:]' | fold -s -w 32)
for number in "${!texts[@]}"; do
  echo "${texts[number]}" >"$out/sentences/$number.txt"
  speak "${texts[number]}" "$out/sentences/$number.wav"
done
echo "$((10 * takes)) words and ${#texts[@]} phrases in $out"
