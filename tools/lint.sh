#!/usr/bin/env bash
# Checks layering, format and style of all code. `tools/setup.sh lint` installs what it needs.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/.."

files() { git ls-files --cached --others --exclude-standard -- "$@"; }

forbid_includes() {
  if grep -rnE "#include [<\"]($2)" "$1"; then
    echo "$1/ may not include these; see docs/architecture.md" >&2
    return 1
  fi
}

forbid_includes tuner 'db/|kernels/|tools/|configs/|clblast|sqlite3|SQLiteCpp'
forbid_includes kernels 'db/|tools/|sqlite3|SQLiteCpp'
forbid_includes db 'kernels/|tools/|configs/|clblast|tuner/(worker|search|opencl|tuning)'

files '*.cpp' '*.hpp' | xargs clang-format-19 --dry-run --Werror
files '*.sh' .ci/run | xargs shellcheck
files '*.py' | xargs flake8 --max-line-length 100
files '*.py' | xargs mypy --strict --ignore-missing-imports --cache-dir build/mypy
files '*.cpp' | xargs -P "$(nproc)" -n 1 clang-tidy-19 -p build --quiet 2>&1 |
  sed '/ warnings\? generated/d'
