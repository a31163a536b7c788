#!/usr/bin/env bash
# Takes a fresh Debian machine to a result. Root is needed only for missing packages.
#
#   tools/setup.sh tune [FLAG...]   installs, builds the program and tunes xgemm
#   tools/setup.sh test [FLAG...]   installs, builds everything and runs the tests (ctest's flags)
#   tools/setup.sh lint             installs the linters and runs them
set -euo pipefail
root=$(dirname "$(dirname "$(realpath "$0")")")

program_packages=(g++ cmake ninja-build pkg-config ccache ocl-icd-opencl-dev opencl-clhpp-headers
  pocl-opencl-icd libclblast-dev libsqlitecpp-dev libsqlite3-dev uuid-dev nlohmann-json3-dev
  libfmt-dev libspdlog-dev libcli11-dev libeigen3-dev libimath-dev libarchive-dev libcsv-dev rapidjson-dev
  libssl-dev libjs-chart.js librandom123-dev libboost-dev)
test_packages=(libblas3 liblapack3 catch2 zlib1g-dev python3-jsonschema zip patch openssl chromium-driver
  python3-selenium slurmctld slurmd slurm-client munge groff-base dpkg-dev file
  python3-dev pybind11-dev python3-numpy python3-pip)
lint_packages=(git clang-format-19 clang-tidy-19 clang-19 libclang-19-dev llvm-19-dev shellcheck mypy flake8
  eslint node-typescript)
with_python=(-DTUNER_PYTHON=ON -DPython_EXECUTABLE=/usr/bin/python3)

install() {
  local missing=() package as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Intel's driver for processors is a second compiler for the tests, and has half precision. It stays
# in the build folder, where only those tests see it.
install_second_driver() {
  local folder=$root/build/intel wheel
  [[ $(uname -m) == x86_64 && ! -f $folder/intel.icd ]] || return 0
  echo "Installing Intel's OpenCL runtime in $folder" >&2
  if ! /usr/bin/python3 -m pip download --quiet --dest "$folder/wheels" 'intel-opencl-rt==2026.*' \
    'intel-cmplr-lib-rt==2026.*' >&2; then
    echo "That failed, so its tests are left out" >&2
    return 0
  fi
  for wheel in "$folder"/wheels/*.whl; do /usr/bin/python3 -m zipfile --extract "$wheel" "$folder/wheels"; done
  mv "$folder"/wheels/*.data/data/lib/* "$folder"
  rm -r "$folder/wheels" "$folder"/libOpenCL.so*  # the system's loader stays in use
  echo "$folder/libintelocl.so" >"$folder/intel.icd"
}

# The CUDA examples are compiled even without a GPU.
install_nvrtc() {
  local folder=$root/build/nvrtc
  [[ ! -d $folder && $(/sbin/ldconfig -p) != *libnvrtc.so.1[123]* ]] || return 0
  echo "Installing NVRTC in $folder" >&2
  /usr/bin/python3 -m pip install --quiet --target "$folder" 'nvidia-cuda-nvrtc==13.*' >&2 ||
    echo "That failed, so its tests are skipped" >&2
}

# The folder, the target, and CMake's flags.
build() {
  local generator=() jobs
  # A compiler takes up to 2 GB.
  jobs=$(awk -v cores="$(nproc)" '/^MemAvailable/ { n = int($2 / 2e6); print (n < 1 ? 1 : n < cores ? n : cores) }' /proc/meminfo)
  [[ -f $root/$1/CMakeCache.txt ]] || generator=(-G Ninja)
  cmake -S "$root" -B "$root/$1" "${generator[@]}" "${@:3}" >&2
  cmake --build "$root/$1" --parallel "$jobs" --target "$2" >&2
}

case ${1:-} in
  tune)
    install "${program_packages[@]}"
    build build tuner -DTUNER_TESTS=OFF
    exec "$root/build/bin/tuner" --kernel xgemm --device 0 "${@:2}"
    ;;
  test)
    install "${program_packages[@]}" "${test_packages[@]}"
    # Debian 13 lacks it.
    if apt-cache show oclgrind &>/dev/null; then install oclgrind; fi
    install_second_driver
    install_nvrtc
    build build all -DTUNER_TESTS=ON "${with_python[@]}" -DTUNER_WERROR="${TUNER_WERROR:-OFF}"
    exec ctest --test-dir "$root/build" --output-on-failure "${@:2}"
    ;;
  lint)
    install "${program_packages[@]}" "${test_packages[@]}" "${lint_packages[@]}"
    build build/lint tuner_configs "${with_python[@]}" -DTUNER_UNITY=OFF -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON
    exec "$root/tools/dev/lint.sh"
    ;;
  *)
    sed -n '2,6s/^# \?//p' "$0" >&2
    exit 2
    ;;
esac
