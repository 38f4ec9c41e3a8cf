#!/usr/bin/env bash
# Installs, builds, and runs the smoke level on every device. Arguments go to `assay run`.
set -euo pipefail
cd "$(dirname "$0")/.."
ci/setup.sh
cmake -S . -B build >&2
cmake --build build --parallel "$(nproc)" >&2
exec build/bin/assay run --level smoke -o assay-results "$@"
