#!/usr/bin/env bash
# Trains one model with each update rule, and plots the curves together with gnuplot.
#
#   examples/compare-rules.sh OUT_FOLDER [MODEL.yaml [OPTION...]]
set -euo pipefail
examples=$(dirname "$0")
cleat=${CLEAT:-$examples/../build/cleat}
out=${1:?usage: compare-rules.sh OUT_FOLDER [MODEL.yaml [OPTION...]]}
model=${2:-$examples/fashion-mnist.yaml}

declare -A optimizers=(
  [sgd]='{rule: sgd, lr: 0.05, momentum: 0.9}'
  [adagrad]='{rule: adagrad}'
  [rmsprop]='{rule: rmsprop, lr: 0.001}'
  [adadelta]='{rule: adadelta}'
  [adam]='{rule: adam}'
)
rules=(sgd adagrad rmsprop adadelta adam)

for rule in "${rules[@]}"; do
  "$cleat" train "$model" --out "$out/$rule" --overwrite --set "optimizer=${optimizers[$rule]}" "${@:3}"
  # Leaves the columns epoch, seconds, loss, valid_loss and the validation metric.
  sed -E 's/"[a-z_]+"://g; s/[{},]//g' "$out/$rule/metrics.jsonl" >"$out/$rule.dat"
done

cd "$out"
gnuplot <<EOF
set terminal svg size 920,340 background 'white' font 'sans-serif,12'
set output 'rules.svg'
set multiplot layout 1,2
set grid ytics
set xlabel 'epoch'
set title 'training loss'
plot for [rule in "${rules[*]}"] rule.'.dat' using 1:3 with lines linewidth 2 title rule
set title 'validation metric'
plot for [rule in "${rules[*]}"] rule.'.dat' using 1:5 with lines linewidth 2 notitle
EOF
echo "$out/rules.svg"
