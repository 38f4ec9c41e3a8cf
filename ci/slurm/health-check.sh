#!/usr/bin/env bash
# A HealthCheckProgram: runs the smoke level on an idle node, and drains the node unless it passes.
#   health-check.sh [options of `assay check`]
# Slurm gives it no arguments and little environment, so edit the defaults below.
set -uo pipefail

assay=${ASSAY:-/usr/bin/assay}
state=${STATE_DIR:-/var/cache/assay} # compiled kernels, and the last run's output
limit=${LIMIT:-50}                   # Slurm kills this script after 60 s
if (($# == 0)); then set -- -d cuda; fi # add --expect cuda=8 to notice a card that has left its bus
node=${SLURMD_NODENAME:-$(hostname -s)}
export PATH=${PATH:-}${PATH:+:}/usr/bin:/bin XDG_CACHE_HOME=$state

# A job's use of a card must not be taken for a fault, nor another's reason to drain overwritten.
is_idle() { sinfo --noheader --Node --nodes="$node" --format=%T | grep -qx idle; }
is_idle || exit 0

mkdir -p -- "$state" || exit 3
# A process that hangs in a driver may outlive SIGKILL, and timeout does not wait for that.
timeout --signal=KILL "$limit" "$assay" check --level smoke --fail-fast "$@" >"$state/last.log" 2>&1
status=$?
if ((status == 0)) || ! is_idle; then exit 0; fi

reason=$(tail -n 1 -- "$state/last.log")
if ((status == 137)); then reason="no verdict in $limit s"; fi
scontrol update NodeName="$node" State=DRAIN Reason="assay: $reason; see $state/last.log"
exit "$status"
