# shellcheck shell=bash
# Bash completion for cleat. It asks the command for its subcommands and options, so it never falls behind.

_cleat() {
  local word=${COMP_WORDS[COMP_CWORD]} choices
  if ((COMP_CWORD == 1)); then
    choices=$("$1" --help | awk '/^  [a-z]/ { print $1 }')
  elif [[ $word == -* ]]; then
    choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE -- '--[a-z-]+' | sort -u)
  elif [[ $3 == --device ]]; then
    choices="cpu gpu"
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _cleat cleat cleat-mpi
