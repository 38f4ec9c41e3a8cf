#!/usr/bin/env bash
# Makes the .deb and the tarball, builds the last commit from its git URL without CUDA and OpenCL,
# and tests all three outside the checkout. Needs the build that ci/test.sh makes.
set -euo pipefail
cd "$(dirname "$0")/.."
ci/setup.sh packages
XDG_CACHE_HOME=$PWD/build/cache exec /usr/bin/python3 -B -m pytest -q -p no:cacheprovider packaging/tests "$@"
