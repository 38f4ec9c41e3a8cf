#!/usr/bin/env bash
# Checks format, lint and types. Needs the build that ci/test.sh makes.
set -euo pipefail
cd "$(dirname "$0")/.."
ci/setup.sh lint

git ls-files -z '*.c' '*.h' | xargs -0 clang-format --dry-run --Werror
# Clang before 18 does not know this flag of GCC's.
sed 's/-fcx-limited-range//' build/compile_commands.json >build/lint/compile_commands.json
# A file that this build leaves out, such as the CUDA backend without a toolkit, has no flags.
git ls-files '*.c' | while read -r file; do
  if grep -qF "\"$PWD/$file\"" build/compile_commands.json; then echo "$file"; fi
done | xargs -P "$(nproc)" -n 1 clang-tidy -p build/lint --quiet 2> >(grep -v ' generated\.$' >&2)

build/lint/bin/ruff format --check .
build/lint/bin/ruff check .
build/lint/bin/mypy

git ls-files -z '*.sh' '*.bash' .ci/run ci/matrix/aarch64/cc | xargs -0 shellcheck
build/lint/bin/check-jsonschema --quiet --builtin-schema vendor.gitlab-ci ci/nightly/gitlab.yml
build/lint/bin/check-jsonschema --quiet --builtin-schema vendor.github-workflows ci/nightly/github.yml
build/lint/bin/kubernetes-validate --strict --quiet ci/kubernetes/job.yaml
PATH=$PATH:$PWD/build/actionlint/bin
if command -v actionlint >/dev/null; then
  actionlint -config-file ci/nightly/actionlint.yml ci/nightly/github.yml
else
  echo "ci/lint.sh: without actionlint or micromamba, github.yml was held only to its schema" >&2
fi
