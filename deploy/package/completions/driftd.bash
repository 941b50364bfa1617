# shellcheck shell=bash
# Commands and options come from the program's own help.
_driftd() {
  local current=${COMP_WORDS[COMP_CWORD]} words
  if ((COMP_CWORD == 1)); then
    words="--help --version $("$1" --help | sed -n '/^SUBCOMMANDS/,$s/^  \([a-z]\+\) .*/\1/p')"
  elif [[ $current == -* ]]; then
    words=$("$1" "${COMP_WORDS[1]}" --help | sed -n 's/^ \{1,10\}\(-., *\)\?\(--[a-z-]\+\).*/\2/p')
  elif [[ $3 == --format ]]; then
    words=$("$1" "${COMP_WORDS[1]}" --help | sed -n 's/.* --format \([a-z|]\+\).*/\1/p' | tr '|' ' ')
  else
    return
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _driftd driftd
