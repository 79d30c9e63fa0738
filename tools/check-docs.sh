#!/usr/bin/env bash
# Compiles the C that the manual shows, trains its model files, and checks its links, commands and options.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh

install_packages imagemagick sox
build release cleat_command
root=$PWD cleat=$PWD/build/cleat
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
complain() {
  echo "$*" | tee -a "$work/complaints" >&2
}

for page in README.md docs/*.md; do
  awk -v stem="$work/$(basename "$page" .md)" '/^```/ { file = $0 == "```" ? "" : stem "-" ++n "." substr($0, 4); next }
    file { print >file }' "$page"
  while read -r link; do
    [[ -e $(dirname "$page")/$link ]] || complain "$page links to $link, which does not exist"
  done < <(grep -oE '\]\([^)#:]+[)#]' "$page" | tr -d ']()#')
  while read -r subcommand options; do
    help=$("$cleat" "$subcommand" --help) || complain "$page shows cleat $subcommand"
    while read -r option; do
      [[ $help == *"$option"* ]] || complain "$page shows cleat $subcommand $option"
    done < <(grep -oE -- ' --[a-z-]+' <<<"$options")
  done < <(sed -nE 's/^    (.*[ /])?cleat(-mpi)? ([a-z]+( .*)?)$/\3/p' "$page" | grep -vE '^(pkg|cmake)')
done

for subcommand in $("$cleat" --help | awk '/^  [a-z]/ { print $1 }'); do
  for option in $("$cleat" "$subcommand" --help | grep -oE -- '--[a-z-]+' | sort -u); do
    grep -qF -- "$option" docs/commands.md || complain "docs/commands.md lacks $subcommand $option"
    grep -qF -- "${option//-/\\-}" docs/cleat.1 || complain "docs/cleat.1 lacks $subcommand $option"
  done
done

cd "$work"
for block in *.c; do
  printf '#include <cleat/cleat.h>\n#include <stdio.h>\ncleat_params *params;\nvoid shown(void) {\n#include "%s"\n}\n' "$block" |
    cc -x c -I"$root/include" -I. -Wall -Wno-unused -Werror -fsyntax-only - || complain "$block does not compile"
done

# A whole model file is trained on its own kind of data; a part of one is tried within the first.
printf 'species,mass,year\n' >penguins.csv
printf 'a,1,7\nb,2,7\n%.0s' {1..10} >>penguins.csv
printf '\0\0\10\2\0\0\0\24\0\0\0\1abababababababababab' >train-images.npy
printf '\0\0\10\1\0\0\0\24\0\1\0\1\0\1\0\1\0\1\0\1\0\1\0\1\0\1\0\1' >train-labels.npy
{ echo review,sentiment && printf 'a good film,+\na bad film,-\n%.0s' {1..10}; } >reviews.csv
head -c 1500 "$root/README.md" >book.txt
for class in 300 900; do
  mkdir -p words/$class photos/$class
  for take in {1..5}; do
    sox -n -r 8000 words/$class/"$take".wav synth 0.1 sine $((class + take))
    convert -size 40x40 "xc:#$class" photos/$class/"$take".png
  done
done
cp "$root/examples/penguins.yaml" .
for block in *.yaml; do
  if ! grep -q '^data:' "$block"; then
    { sed '/^optimizer:/d' model-file-1.yaml && grep '^optimizer:' -A99 "$block"; } >whole || continue
    mv whole "$block"
  fi
  "$cleat" train "$block" --out run --overwrite --set epochs=101 >log 2>&1 || complain "$block: $(tail -1 log)"
done
[[ ! -e complaints ]]
