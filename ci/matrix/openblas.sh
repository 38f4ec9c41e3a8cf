#!/usr/bin/env bash
# OpenBLAS from conda-forge, in the versions of common systems: the suites `blas` and `linalg` on `cpu`.
# shellcheck source=ci/matrix/common.sh
source "$(dirname "$0")/common.sh"

try() {
  conda "openblas-$1" "libopenblas=$1"
  export ASSAY_OPENBLAS=$matrix/openblas-$1/lib/libopenblas.so.0
  "$assay" devices -d cpu | grep -E "^ +OpenBLAS +$1\$"
  "$assay" check -d cpu --suite blas --suite linalg -o "$matrix/openblas.json"
  grep -q '"via":[[:space:]]*"OpenBLAS' "$matrix/openblas.json"
}

for version in 0.3.15 0.3.20 0.3.26 0.3.29 0.3.34; do
  entry "OpenBLAS $version" try "$version"
done
