#!/usr/bin/env bash
# A declared precision admits honest kernels and no planted bug, and shows in rows, picks and the gate.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
PLUGIN=(--backend emu --plugin "$PLUGINS/precisions.so")

exits 0 kernproof check "${PLUGIN[@]}" --op matmul,layernorm,rmsnorm,attention,topk,quantize \
    --variant 'honest_*' --set dtype=f32 --case small,deep,fills,long,peaked,oblong,widths,shifted
cp kernproof-out/results.json honest.json
exits 0 kernproof run "${PLUGIN[@]}" --op attention --variant 'honest_*' --case small --set dtype=f32 \
    --set causal=0 --set scale=1 --set fill=positive,ties,outliers
exits 0 kernproof run "${PLUGIN[@]}" --op matmul --variant 'honest_*' --case deep --set dtype=f32 --set fill=ties
cp honest.json kernproof-out/results.json
row honest_f16_sums '.computes_in == "f16" and .accumulates_in == "f16"'
row honest_f32 'has("computes_in") | not'
holds '[.results[] | select(.verdict == "pass").op] | unique | length == 6'

# caught COUNT ARGUMENTS...: there are so many rows, and every one fails.
caught() {
    exits 1 kernproof run "${PLUGIN[@]}" --set dtype=f32 "${@:2}"
    holds ".results | length == $1 and all(.verdict == \"fail\")"
}
BUGS=(--variant 'tile_*,sixth_*,own_*')
caught 15 "${BUGS[@]}" --op matmul --case deep --set k=96
caught 15 "${BUGS[@]}" --op matmul --case deep
caught 10 --variant 'tile_*,sixth_*' --op matmul --case deep --set fill=positive
caught 30 "${BUGS[@]}" --op layernorm,rmsnorm --case small
caught 15 "${BUGS[@]}" --op attention --case small --set causal=1
caught 10 --variant 'tile_*,sixth_*' --op matmul --case deep --set fill=ties
caught 4 --variant tile_f32,tile_tf32,tile_f16,tile_bf16 --op attention --case small --set causal=0 --set scale=1
caught 15 "${BUGS[@]}" --op topk --case small --set k=8 --set fill=ties --set width=20
caught 45 "${BUGS[@]}" --op quantize --case small
caught 3 --variant 'strict_*' --op matmul --case deep
caught 4 --variant strict_tf32 --op layernorm,rmsnorm,attention --case small

# The row shows it, the gate sees it change, and pick wants the user's leave.
exits 0 kernproof run "${PLUGIN[@]}" --op matmul --case deep --set dtype=f32 --variant honest_tf32,plain
has stdout "(computes in tf32)"
has kernproof-out/report.html "computes in tf32"
cp kernproof-out/results.json declared.json
jq 'del(.results[].computes_in)' declared.json >undeclared.json
exits 1 kernproof compare undeclared.json declared.json
has stdout "it declared nothing, and now computes in tf32"
exits 0 kernproof compare undeclared.json declared.json --accept matmul/honest_tf32
exits 0 kernproof compare declared.json undeclared.json
has stdout "more accurate"
jq '.environment += {backend: "cuda", gpu: "A GPU"}
    | .results |= map(.time.median_us = (if .computes_in then 10 else 50 end))' declared.json >timed.json
picked() {
    exits 0 kernproof pick timed.json -o picks.json "${@:2}"
    holds ".picks[0].variant == \"$1\"" picks.json
}
picked plain
picked honest_tf32 --max-error 1e-2
picked plain --max-error 1e-5

# verify takes the same declarations.
SMALL=(matmul --set m=16 --set n=16 --set k=512)
exits 0 kernproof eval "${SMALL[@]}" "${PLUGIN[@]}" --variant honest_f16_sums --out c=c.npy
exits 1 kernproof verify "${SMALL[@]}" --got c=c.npy
exits 1 kernproof verify "${SMALL[@]}" --got c=c.npy --computes-in f16
exits 0 kernproof verify "${SMALL[@]}" --got c=c.npy --computes-in f16 --accumulates-in f16
refused 'unknown computes-in "e4m3"' verify "${SMALL[@]}" --got c=c.npy --computes-in e4m3
refused 'unknown accumulates-in "bf16"' verify "${SMALL[@]}" --got c=c.npy --accumulates-in bf16

for field in computes_in accumulates_in; do
    cat >bad.cu <<END
#include "kernels/layers/layers.h"
#include "kernproof/variant.h"
static kp_status launch(const kp_matmul_args *, const kp_context *) { return KP_OK; }
KP_VARIANT(matmul, .name = "mine", .launch = launch, .$field = KP_F64);
END
    refused "matmul/mine has" list --plugin bad.cu
    has stderr ".$field"
done
