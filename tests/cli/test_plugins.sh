#!/usr/bin/env bash
# A .cu file as a plugin: starters, the cache, flags, errors and the ABI.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

# A compiler that counts how often it builds.
cat >counting <<'END'
#!/bin/sh
case "$*" in *-shared*) echo >>"$(dirname "$0")/builds" ;; esac
exec c++ "$@"
END
chmod +x counting
export CXX=$SCRATCH/counting
built() { [ "$(wc -l <builds)" = "$1" ] || fail "$(wc -l <builds) builds, not $1"; }

exits 0 kernproof new operation my_sum
exits 0 kernproof check --backend emu --plugin my_sum.cu --op my_sum
holds '[.results[].variant] | unique == ["naive", "warp_shuffle"]'
exits 0 kernproof list my_sum --plugin my_sum.cu
built 1
refused "exists already" new operation my_sum
refused "is no name" new operation 'a;b'
refused "is taken" new variant tokens_encode vector
refused "did you mean tokens_encode?" new variant tokens_encod mine

mkdir "my \$(dir)" 'my headers'
plugin="my \$(dir)/it's.cu"
cat >"$plugin" <<'END'
#include "kernels/tokens/tokens.h"
#include "kernproof/device.h"
#include "shift.h"

__global__ void decode(const uint8_t *tokens, float *values, int64_t n)
{
    const int64_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        values[i] = __uint_as_float((tokens[2 * i] & 128U) << 24 | tokens[2 * i + 1] << SHIFT |
                                    (tokens[2 * i] & MASK) << 16);
}

static kp_status launch(const kp_tokens_decode_args *args, const kp_context *context)
{
    return kp_launch(decode, kp_ceil_div(args->n, 64), 64, 0, context, args->tokens, args->values, args->n);
}

KP_VARIANT(tokens_decode, .name = "mine", .launch = launch);
END
mine() { kernproof run --backend emu --op tokens_decode --plugin "$plugin" --plugin-flags "-I 'my headers' --use_fast_math $1"; }

# The cache key covers flags and included headers.
echo '#define SHIFT 23' >'my headers/shift.h'
exits 0 mine -DMASK=127U && built 2
exits 0 mine -DMASK=127U && built 2
exits 1 mine -DMASK=126U && built 3
echo '#define SHIFT 22' >'my headers/shift.h'
exits 1 mine -DMASK=127U && built 4
row mine '.verdict == "fail"'
row vector '.verdict == "pass"'

# A damaged library in the cache is built again.
for library in "$XDG_CACHE_HOME"/kernproof/*.so; do truncate -s 5000 "$library"; done
exits 1 mine -DMASK=127U && built 5
row vector '.verdict == "pass"'
sed -i '$d' builds

# For a GPU it also covers the objects that flags name, and the flags that nvcc takes from variables.
cat >nvcc <<'END'
#!/bin/sh
case "$*" in *-shared*) echo >>builds && until [ "$1" = -o ]; do shift; done && cp prebuilt.so "$2" ;; esac
END
chmod +x nvcc
cp "$PLUGINS/squares.so" prebuilt.so
linked() { CUDACXX=./nvcc exits 0 kernproof list --backend cuda --plugin my_sum.cu --plugin-flags helper.o; }
echo 1 >helper.o && linked && built 5
linked && built 5
echo 2 >helper.o && linked && built 6
NVCC_APPEND_FLAGS=--use_fast_math linked && built 7

exits 2 mine ""
has stderr "was not declared in this scope"
has stderr "it's.cu does not compile"
exits 2 mine "-DMASK=127U -DKP_ABI=2"
has stderr "it's.cu: it needs plugin ABI 2, and this is 1: upgrade kernproof"
sed 's/"mine"/"reference"/; /shift.h/d' "$plugin" >reserved.cu
refused "reserved.cu: tokens_decode/reference has the name" list --plugin reserved.cu --plugin-flags '-DSHIFT=23 -DMASK=127'

echo 'int unrelated;' >empty.cu
refused "empty.cu has no variant" list --plugin empty.cu
refused "is no plugin" list --plugin builds
refused "exists already" list --plugin "$PLUGINS/wrong_values.so" --plugin "$PLUGINS/wrong_launches.so"

# Plain CUDA cannot be emulated: its rows are skipped, and without nvcc the file is.
sed 's/return kp_launch.*/decode<<<1, 64, 0, context->stream>>>(args->tokens, args->values, args->n); return 0;/; /shift.h/d' \
    "$plugin" >plain.cu
plain() { kernproof run --backend emu --op tokens_decode --plugin plain.cu --plugin-flags '-DSHIFT=23 -DMASK=127' "$@"; }
CUDACXX=/nonexistent exits 0 plain --allow-skipped
CUDACXX=/nonexistent exits 2 plain
has stderr "plain.cu is skipped: it is plain CUDA"
if kernproof --version | grep -q nvcc; then
    exits 2 plain
    row mine '.verdict == "skip" and (.reason | contains("plain CUDA"))'
    # One intrinsic without a CPU twin is named.
    exits 0 kernproof list tokens_decode --plugin "$plugin" --plugin-flags "-I 'my headers' -DMASK=__vabs4(127)"
    grep -q "cannot be emulated.*__vabs4" stderr || fail "the intrinsic is not named"
fi
