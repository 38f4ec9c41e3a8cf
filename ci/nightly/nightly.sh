#!/usr/bin/env bash
# One night: runs assay, adds the run to a history, gates it, and leaves in DIR the report,
# gate.md and junit.xml. The exit status is the graver of the run's and the gate's.
#   nightly.sh HISTORY DIR [options of `assay run`]
# ASSAY names the command, if it is not on PATH. COMMIT, if set, becomes a label.
set -uo pipefail

if (($# < 2)); then
  echo "Usage: $0 HISTORY DIR [options of assay run]" >&2
  exit 2
fi
assay=${ASSAY:-assay} history=$1 out=$2
shift 2
results=$out/results.json

verdict=0
# If several statuses apply, bad usage (2) wins over findings (1), and findings win over an
# unfinished job (3). A command that is killed or missing counts as unfinished.
step() {
  "$@"
  local status=$? rank=(0 2 3 1)
  ((status <= 3)) || status=3
  if ((rank[status] > rank[verdict])); then verdict=$status; fi
  return "$status"
}

# A runner keeps its folders, and last night's files must not pass for tonight's.
identity() { stat -c '%i %y' -- "$results" 2>/dev/null; }
earlier=$(identity)
rm -f -- "$out/gate.md" "$out/junit.xml"
step "$assay" run -o "$out" "$@"
if [[ ! -e $results || $(identity) == "$earlier" ]]; then exit $((verdict ? verdict : 3)); fi

step "$assay" export --format junit -o "$out/junit.xml" -- "$results"
mkdir -p -- "$(dirname -- "$history")"
if step "$assay" track add --history "$history" ${COMMIT:+--label "commit=$COMMIT"} -- "$results"; then
  step "$assay" track gate --history "$history" --format markdown -- "$results" >"$out/gate.md"
  "$assay" track gate --history "$history" -- "$results"
  # As in `assay run`, the verdict stands without the report.
  "$assay" report -o "$out" -- "$results" "$history"
fi
exit "$verdict"
