#!/usr/bin/env bash
# Checks format, lint and types. Needs the build that ci/test.sh makes.
set -euo pipefail
cd "$(dirname "$0")/.."
ci/setup.sh lint

git ls-files -z '*.c' '*.h' | xargs -0 clang-format --dry-run --Werror
# A file that this build leaves out, such as the CUDA backend without a toolkit, has no flags.
git ls-files '*.c' | while read -r file; do
  if grep -qF "\"$PWD/$file\"" build/compile_commands.json; then echo "$file"; fi
done | xargs -P "$(nproc)" -n 1 clang-tidy -p build --quiet 2> >(grep -v ' generated\.$' >&2)

build/lint/bin/ruff format --check .
build/lint/bin/ruff check .
build/lint/bin/mypy
