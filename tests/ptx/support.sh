# shellcheck shell=bash
# shellcheck source=tests/support/cli.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/cli.sh"

command -v "${CUDACXX:-nvcc}" >/dev/null || skip "ptx needs nvcc"

needs_built_in_ptx() {
    kernproof --version | grep -q nvcc || skip "this build has no CUDA"
    ! grep -qE '^CMAKE_CUDA_ARCHITECTURES:.*=([0-9]+a?-real;?)+$' "$BUILD/CMakeCache.txt" ||
        skip "this build has no PTX"
}

# count CODE ARGUMENTS...: checks counter.cu.
count() {
    exits "$1" kernproof check --plugin "$SOURCE/tests/ptx/counter.cu" --plugin-flags "-I'$SOURCE'" \
        --op scenario "${@:2}"
}

# scenarios CODE FILE ARGUMENTS...: checks the variants of a plugin in this folder.
scenarios() {
    exits "$1" kernproof check --plugin "$SOURCE/tests/ptx/$2" --plugin-flags "-arch=sm_90 -I'$SOURCE'" \
        --op scenario "${@:3}"
}
