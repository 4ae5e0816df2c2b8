#!/usr/bin/env bash
# A toolkit or a GPU that is too old costs one line, and the rest configures.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

! sanitized || skip "it runs no code of this build"
mkdir bin
PATH=$PWD/bin:$PATH
configure() { exits 0 cmake -S "$SOURCE" -B "$1" -G Ninja -DKP_TESTS=OFF -DKP_FAMILIES=tokens "${@:2}"; }

printf '#!/bin/sh\necho "Cuda compilation tools, release 11.8, V11.8.89"\n' >bin/old-nvcc
printf '#!/bin/sh\nprintf "7.0\\n8.6\\n8.6\\n99.9\\n"\n' >bin/nvidia-smi
chmod +x bin/*
CUDACXX=old-nvcc configure old
[ "$(cat stderr)" = "kernproof: CUDA 11.8 is older than 12.4: building without the cuda back end; emu works" ] ||
    fail "not one clear line"
lacks old/build.ninja "CUDA_COMPILER"

nvcc=$(sed -n 's/^CMAKE_CUDA_COMPILER:[A-Z]*=//p' "$BUILD/CMakeCache.txt")
[ -n "$nvcc" ] || exit 0
CUDACXX=$nvcc configure mixed
has stderr "a GPU here is sm_70"
has stderr "cannot build for the sm_999"
[ "$(wc -l <stderr)" = 2 ] || fail "not a line for each"
grep -qx 'CMAKE_CUDA_ARCHITECTURES:STRING=86' mixed/CMakeCache.txt || fail "the usable GPU is not built for"
