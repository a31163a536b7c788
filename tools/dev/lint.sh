#!/usr/bin/env bash
# Checks layering, format and style of all code. `tools/setup.sh lint` installs what it needs.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/../.."

files() { git ls-files --cached --others --exclude-standard -- "$@"; }

forbid_includes() {
  if grep -rnP "#include [<\"]($2)" "$1"; then
    echo "$1/ may not include these; see docs/architecture.md" >&2
    return 1
  fi
}

forbid_includes tuner 'db/|kernels/|tools/|configs/|clblast|sqlite3|SQLiteCpp'
forbid_includes kernels 'db/|tools/|sqlite3|SQLiteCpp'
forbid_includes db 'kernels/(?!clblast/threshold)|tools/|configs/|clblast|tuner/(process|backend)'
forbid_includes tuner/core 'tuner/(job|process|backend|search)/'
forbid_includes tools/app 'tools/(cli|serve|python|library)/|CLI/|pybind11/'
for client in serve python library; do forbid_includes tools/$client 'tools/cli/|CLI/'; done
forbid_includes tools/preload 'db/|tools/(app|cli|serve)/|tuner/(core/log|process/)'
if grep -rnE '#include <spdlog' tuner kernels db tools --exclude=log.cpp --exclude=lint.sh ||
  grep -rnE 'fmt::print|std::f?puts|std::f?printf|std::c(out|err)' tuner kernels db tools/app tools/serve --include='*pp'; then
  echo "Libraries do not print; use tuner/core/log.hpp" >&2
  exit 1
fi

files '*.cpp' '*.hpp' | xargs clang-format-19 --dry-run --Werror
files '*.sh' .ci/run | xargs shellcheck
files '*.py' '*.pyi' | xargs flake8 --max-line-length 100
files '*.py' '*.pyi' ':!tests' | xargs mypy --strict --ignore-missing-imports --cache-dir build/lint/mypy
files '*.js' | NODE_PATH=/usr/share/nodejs xargs eslint --format unix  # which only Debian's own Node looks in
tsc --project tools/serve/page

plugin=build/lint/own-code-only.so
plugin_flags=(-std=c++20 -isystem "$(llvm-config-19 --includedir)")
[[ $plugin -nt tools/dev/lint/own_code_only.cpp ]] ||
  c++ "${plugin_flags[@]}" -shared -fPIC tools/dev/lint/own_code_only.cpp -o "$plugin"
# A precompiled header holds only for the flags that it was made with.
common_flags=(-O2 -fPIC -pthread -fvisibility=default -fno-visibility-inlines-hidden)
clang++-19 -std=c++20 "${common_flags[@]}" -fpch-instantiate-templates \
  tools/dev/lint/common_headers.hpp -o build/lint/common_headers.pch
common_flags+=(-include-pch "$PWD/build/lint/common_headers.pch")
tidy=(clang-tidy-19 --quiet --load "$plugin" --checks=tuner-own-code-only)
{
  "${tidy[@]}" tools/dev/lint/own_code_only.cpp -- "${plugin_flags[@]}"
  files '*.cpp' ':!tools/dev/lint' | xargs -P "$(nproc)" -n 1 "${tidy[@]}" -p build/lint \
    "${common_flags[@]/#/--extra-arg=}"
} 2>&1 | sed '/ warnings\? generated/d'
