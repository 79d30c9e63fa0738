#!/usr/bin/env bash
# Checks formatting, static analysis, warnings and the project's own rules. With --fix, only formats.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh

install_packages libopenmpi-dev libcriterion-dev g++ git clang-format clang-tidy shellcheck
python_tools=$(python_environment ruff==0.14.0 mypy==1.18.2 numpy==2.2.6)

tracked() {
  git ls-files --cached --others --exclude-standard "$@"
}

if [[ ${1:-} == --fix ]]; then
  tracked '*.[ch]' '*.cpp' '*.cl' | xargs clang-format -i
  "$python_tools/ruff" format --quiet
  exit
fi

echo "== formatting, Python and shell"
tracked '*.[ch]' '*.cpp' '*.cl' | xargs clang-format --dry-run --Werror
"$python_tools/ruff" format --check --quiet
"$python_tools/ruff" check --quiet
"$python_tools/mypy"
tracked '*.sh' '*.bash' .ci/run | xargs shellcheck --external-sources

echo "== kernels use nothing that some devices lack or get wrong"
if grep -nE '\bdouble\b|\bnative_|\batomic_|[0-9]U?LL\b|\b[0-9]+\.[0-9]*(e[-+]?[0-9]+)?([^0-9fep.]|$)' kernels/cl/* | grep -vE '/\*|: *\* '; then
  exit 1
fi

echo "== each folder uses only those before it"
earlier=cleat
for folder in base runtime tensor autograd ops optim nn io pages data inputs losses store model onnx job train verify tune import mpi; do
  earlier+="|$folder"
  if grep -rnE '#include "[a-z]+/' "src/$folder" | grep -vE "#include \"($earlier)/"; then
    exit 1
  fi
done

echo "== only the runtime calls OpenCL and CLBlast, and the library neither prints nor exits"
if grep -rnE '\b(cl[A-Z][A-Za-z]+|CLBlast[A-Za-z]+)\(' src tools/cleat* --exclude-dir=runtime ||
  grep -rnE '\b(printf|puts|perror|exit|abort|signal|sigaction)\(|\bstd(out|err)\b[,)]' src ||
  grep -n '#include "' src/mpi/*; then
  exit 1
fi

echo "== only inputs/ names a kind of input, only losses/ a loss, and eval and predict use the public calls"
if grep -rnE '#include "inputs/[a-z]+/|\b(arrays|table|lines|texts|corpus|audio|images)_input\b' src tools/cleat* --exclude-dir=inputs ||
  grep -rnE 'loss_type [a-z_]+_loss\b|goal(\.|->)options' src tools/cleat* --exclude-dir=losses ||
  grep -nE '#include "(data|inputs|losses|model|nn)/' tools/cleat/{eval*,predict*,generate*,inference,command}.[ch]; then
  exit 1
fi

echo "== each public header stands alone, in C and C++"
read -ra mpi_includes <<<"$(pkg-config --cflags-only-I mpi-c | sed 's/-I/-isystem /g')"
for header in include/cleat/*.h; do
  gcc -x c -std=c11 -Iinclude "${mpi_includes[@]}" -Wall -Wextra -Wpedantic -Werror -fsyntax-only - <<<"#include <${header#include/}>"$'\nint unit;'
  g++ -x c++ -Iinclude "${mpi_includes[@]}" -Wall -Wextra -Wpedantic -Werror -fsyntax-only - <<<"#include <${header#include/}>"
done

echo "== warnings as errors"
CLEAT_WERROR=ON build release

# A file is read again only if it, a header of ours that it includes, the build or the checks have changed.
tidy() {
  local sources
  read -ra sources <<<"$(cc -MM -MG -MT '' -Iinclude -Isrc -Ikernels/cl -Itests "$1" | tr -d ':\\\n')"
  { echo "$tidy_setup" && cat "${sources[@]}" 2>/dev/null; } | unless_passed clang-tidy --quiet -p build "$1"
}

echo "== clang-tidy"
tidy_setup=$({ clang-tidy --version && cat .clang-tidy CMakeLists.txt cmake/programs.cmake ./*/CMakeLists.txt; } | sha256sum)
export tidy_setup
export -f tidy unless_passed
# shellcheck disable=SC2016 # the inner shell expands it
tracked '*.c' | xargs -P "$(getconf _NPROCESSORS_ONLN)" -n 1 bash -c 'tidy "$1"' tidy 2> >(grep -v ' generated\.$' >&2)
