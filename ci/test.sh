#!/usr/bin/env bash
# Installs, builds, and runs every test. Arguments go to ctest.
set -euo pipefail
cd "$(dirname "$0")/.."
ci/setup.sh test
cmake -S . -B build -DASSAY_TESTS=ON -DASSAY_WERROR="${ASSAY_WERROR:-OFF}"
cmake --build build --parallel "$(nproc)"
cd build
exec ctest --output-on-failure --parallel 2 "$@"
