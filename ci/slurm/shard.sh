#!/usr/bin/env bash
# One task of a job array: its shard of a check or an accuracy run, into DIR.
#   sbatch --wait --array=1-16 --gres=gpu:1 shard.sh DIR accuracy -d cuda:0 --exhaustive
#   assay merge DIR/*/shard.json -o whole.json
# The tasks count from 1. To run only some again, give their total: SHARDS=16 sbatch --array=3,7.
# ASSAY names the command, if it is not on PATH.
set -euo pipefail

if (($# < 2)) || [[ -z ${SLURM_ARRAY_TASK_ID:-} ]]; then
  echo "Usage: sbatch --array=1-N shard.sh DIR COMMAND [options]" >&2
  exit 2
fi
index=$SLURM_ARRAY_TASK_ID
mkdir -p -- "$1/$index"
exec "${ASSAY:-assay}" "${@:2}" --shard "$index/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}" -o "$1/$index/shard.json"
