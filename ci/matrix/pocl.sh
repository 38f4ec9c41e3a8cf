#!/usr/bin/env bash
# The newest build of each series of PoCL on conda-forge: `smoke`, and the cases that PoCL's known
# defects name. LEVEL=quick runs that level instead, which takes several times as long,
# and which 7.1 fails: see docs/opencl.md.
# shellcheck source=ci/matrix/common.sh
source "$(dirname "$0")/common.sh"

listed_cases() {
  python3 - <<'PYTHON'
import json
for defect in json.load(open("suites/rules/known-defects.json"))["defects"]:
    if defect["name"].startswith("pocl-"):
        for case in defect.get("cases", []):
            print(f"--case={case}")
PYTHON
}

try() {
  local prefix=$matrix/pocl-$1 cases
  conda "pocl-$1" "pocl=$1"
  # Only its own driver, so that no other can pass in its place. Old builds bring no ICD file.
  mkdir -p "$prefix/vendors"
  realpath "$prefix/lib/libpocl.so" >"$prefix/vendors/pocl.icd"
  export OCL_ICD_VENDORS=$prefix/vendors
  "$assay" devices -d opencl | grep -E "^ +driver +$1\b"
  "$assay" check -d opencl --level "${LEVEL:-smoke}" -o "$prefix/level.json"
  mapfile -t cases < <(listed_cases | sort -u)
  ((${#cases[@]} > 0))
  "$assay" check -d opencl "${cases[@]}" -o "$prefix/listed.json"
}

for version in 7.1 6.0 5.0 3.1 1.3; do
  entry "PoCL $version" try "$version"
done
