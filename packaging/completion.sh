# shellcheck shell=bash
# Completes assay's commands and options, and leaves the rest to file names.

# Prints what may follow those words.
_assay_words() {
  case $1 in
    # @COMMANDS@
  esac
}

_assay_suites() {
  local file program
  program=$(readlink -f -- "$(type -P -- "$1")")
  for file in "${program%/*/*}"/share/assay/suites/*.json; do
    if [[ -e $file ]]; then basename -- "$file" .json; fi
  done
}

_assay() {
  local typed=$2 option=$3 command=${COMP_WORDS[1]} choices=
  # bash splits --level=smoke into three words.
  if [[ $option == = ]]; then option=${COMP_WORDS[COMP_CWORD - 2]}; fi
  if [[ -n $(_assay_words "$command ${COMP_WORDS[2]:-}") ]] && ((COMP_CWORD > 2)); then
    command+=" ${COMP_WORDS[2]}"
  fi
  case $COMP_CWORD:$command:$option in
    1:*) choices=$(_assay_words '') ;;
    *:-d | *:--device) choices='cpu cuda opencl numpy cupy torch jax' ;;
    *:--level) choices='smoke quick full' ;;
    *:--suite) choices=$(_assay_suites "$1") ;;
    *:export:--format) choices='junit csv google-benchmark bencher github-action-benchmark' ;;
    *:--format) choices='text markdown json' ;;
    *)
      if [[ $typed == -* ]]; then
        choices=$(_assay_words "$command" | grep -e '^-')
      elif ((COMP_CWORD == 2)); then
        choices=$(_assay_words "$command" | grep -v -e '^-')
      fi
      ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$typed")
}

complete -o default -F _assay assay
