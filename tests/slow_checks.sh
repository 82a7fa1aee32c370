# The slow checks of ./dev, which sources this file. docs/reliability.md says what each one shows.
# shellcheck shell=bash

declare -A highway_releases=([oldest]=1.0.3 [current]=1.4.0)

# Takes a function, the parts that it knows, and the parts to call it for: by default, all.
run_parts() {
  local part parts=("${@:3}")
  ((${#parts[@]})) || read -ra parts <<<"$2"
  for part in "${parts[@]}"; do
    [[ $part != *' '* && " $2 " == *" $part "* ]] || die "there is no part '$part'; the parts are: $2"
  done
  cd "$root"
  for part in "${parts[@]}"; do "$1" "$part"; done
  step "Passed: ${parts[*]}"
}

# A later run goes on from the corpus of this one.
fuzz() {
  local folder=build/fuzz/$1 dictionary=tests/fuzz/$1.dict
  [[ -e $dictionary ]] || dictionary=
  set_up "${test_packages[@]}" "${clang_packages[@]}"
  build address "restride_fuzz_$1"
  mkdir -p "$folder/corpus"
  step "Fuzzing $1; to repeat a finding: build/address/tests/fuzz/$1 $folder/FILE"
  UBSAN_OPTIONS=print_stacktrace=1 "build/address/tests/fuzz/$1" "$folder/corpus" \
    -max_total_time="${FUZZ_SECONDS:-600}" -timeout=60 -max_len=600 -len_control=0 \
    -artifact_prefix="$folder/" ${dictionary:+-dict="$dictionary"}
}

check_random() {
  set_up "${test_packages[@]}"
  if [[ $1 == chains ]]; then
    build dev restride_tests
    RESTRIDE_TEST_CHAINS=1000000 build/dev/tests/cpp/restride_tests --gtest_filter=RandomChains.Tiny
  else
    build dev restride_graph_tests
    RESTRIDE_RANDOM_GRAPHS=100000 ctest --preset dev --parallel "$jobs" --tests-regex '^Shard/RandomGraphs'
  fi
}

# One test at a time, since each takes up to 9 GB.
check_huge() {
  set_up "${test_packages[@]}"
  if [[ $1 == cpp ]]; then
    build dev restride_tests restride_stress_tests restride_graph_tests
    RESTRIDE_TEST_SLOW=1 ctest --preset dev --tests-regex '^(Huge|GraphLimit|DeepGraph)'
  else
    build_python_package
    "$python" -m pytest -m slow tests/python
  fi
}

# Prints the folder with the "oldest" or "current" headers: HIGHWAY_OLDEST or HIGHWAY_CURRENT, or else a clone.
find_highway() {
  local variable=HIGHWAY_${1^^} release=${highway_releases[$1]}
  local folder=${!variable:-build/matrix/highway-$release}
  if [[ -z ${!variable:-} && ! -d $folder ]]; then
    git -c advice.detachedHead=false clone --quiet --depth 1 --branch "$release" \
      https://github.com/google/highway "$folder" ||
      die "could not fetch Highway $release; set $variable to a folder that holds hwy/highway.h"
  fi
  [[ -e $folder/hwy/highway.h ]] || die "$folder has no hwy/highway.h; see $variable in docs/reliability.md"
  readlink -f "$folder"
}

# Debian has no GCC 16 for AArch64, so Clang gets that compiler's libraries from conda-forge.
fetch_aarch64_libraries() {
  [[ ! -d $1 ]] || return 0
  command -v micromamba >/dev/null || die "install micromamba, which fetches the libraries for AArch64"
  micromamba create --yes --quiet --prefix "$1" --channel conda-forge \
    'sysroot_linux-aarch64>=2.28' lib{gcc,stdcxx}-devel_linux-aarch64=16
}

# Debian has GoogleTest for the host alone, but brings its sources.
cross_build_googletest() {
  cmake -S /usr/src/googletest -B "$1/build" -G Ninja --toolchain "$root/cmake/aarch64-qemu.cmake" \
    --install-prefix "$1" --log-level=WARNING -Wno-deprecated
  cmake --build "$1/build"
  cmake --install "$1/build" >/dev/null
}

check_matrix() {
  if [[ $1 == threads ]]; then
    run_sanitized_tests thread restride_tests restride_stress_tests
    return
  fi
  local compiler=${1%-*} folder=build/matrix/$1 highway options filter=()
  set_up git "${test_packages[@]}"
  highway=$(find_highway "${1#*-}")
  case $compiler in
    gcc) options=(-DCMAKE_CXX_COMPILER=g++) ;;
    clang)
      install_system_packages clang-22
      options=(-DCMAKE_CXX_COMPILER=clang++-22)
      ;;
    neon)
      install_system_packages clang-22 lld-22 qemu-user googletest
      export AARCH64_PREFIX=$root/build/matrix/aarch64
      fetch_aarch64_libraries "$AARCH64_PREFIX"
      cross_build_googletest "$root/build/matrix/googletest"
      options=(--toolchain "$root/cmake/aarch64-qemu.cmake" -DGTest_ROOT="$root/build/matrix/googletest")
      filter=(--exclude-regex '^Fork') # qemu itself aborts when a forked child starts a thread
      ;;
  esac
  step "Building $1, with the Highway in $highway"
  cmake --preset dev -B "$folder" "${options[@]}" -DRESTRIDE_HIGHWAY_DIR="$highway" -DRESTRIDE_CUDA=OFF \
    -DRESTRIDE_BUILD_BENCHMARKS=OFF -DRESTRIDE_WERROR="$werror"
  cmake --build "$folder" --target restride_tests
  step "Testing $1"
  ctest --test-dir "$folder" --label-regex '^core$' "${filter[@]}" --parallel "$jobs" \
    --output-on-failure --no-tests=error
}
