#!/usr/bin/env bash
# Answers that were worked out apart from the references. Sizes and types follow from the files.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
# shellcheck source=tests/support/npy.sh
. "$SOURCE/tests/support/npy.sh"

# judged CODE OP [INPUT=FILE | OPTION]... -- OUTPUT TYPE SHAPE VALUE...
judged() {
    local code=$1 arguments=("$2")
    shift 2
    until [ "$1" = -- ]; do
        [[ $1 == -* ]] && arguments+=("$1") || arguments+=(--in "$1")
        shift
    done
    npy got.npy "${@:3}"
    exits "$code" kernproof verify "${arguments[@]}" --got "$2=got.npy"
}

npy a.npy '<f4' '2, 3' 1 2 3 4 5 -6
npy b.npy '<f4' '3, 1' 1 10 100
npy c.npy '<f4' '2, 1' 8 16
judged 0 matmul a=a.npy b=b.npy -- c '<f4' '2, 1' 321 -546
has stdout "m=2 n=1 k=3"
judged 0 matmul a=a.npy b=b.npy c=c.npy --set=alpha=2 --set=beta=0.5 -- c '<f4' '2, 1' 646 -1084
# 0x38 is 1 and 0x40 is 2 in e4m3; 0x40A0 is 5 in bf16.
npy a8.npy '|u1' '1, 2' 56 64
npy b8.npy '|u1' '2, 1' 56 64
judged 0 matmul a=a8.npy b=b8.npy -- c '<V2' '1, 1' 16544
has stdout "dtype=e4m3 b_dtype=e4m3 out_dtype=bf16"

npy x.npy '<f4' '1, 1, 4' 1 1 5 5
npy w.npy '<f4' '4,' 1 2 3 -4
judged 0 layernorm x=x.npy weight=w.npy --set=epsilon=12 -- y '<f4' '1, 1, 4' -0.5 -1 1.5 -2
judged 0 layernorm x=x.npy weight=w.npy bias=w.npy --set=epsilon=12 -- y '<f4' '1, 4' 0.5 1 4.5 -6
judged 0 rmsnorm x=x.npy weight=w.npy --set=epsilon=3 -- y '<f4' '1, 4' 0.25 0.5 3.75 -5
judged 1 rmsnorm x=x.npy weight=w.npy -- y '<f4' '1, 4' 0.25 0.5 3.75 -5

# The scores are 0 and ln 3, so the weights are a quarter and three quarters.
npy q.npy '<f4' '2, 4' 2 0 0 0 2 0 0 0
npy k.npy '<f4' '2, 4' 0 0 0 0 1.09861229 0 0 0
npy v.npy '<f4' '2, 4' 4 0 8 0 0 4 8 0
judged 0 attention q=q.npy k=k.npy v=v.npy -- out '<f4' '2, 4' 1 3 8 0 1 3 8 0
judged 0 attention q=q.npy k=k.npy v=v.npy --set=causal=1 -- out '<f4' '2, 4' 4 0 8 0 1 3 8 0
npy heads.npy '<f4' '1, 2, 1, 4' 2 0 0 0 0 0 0 0
judged 0 attention q=heads.npy k=k.npy v=v.npy --set=causal=2 -- out '<f4' '1, 2, 1, 4' 1 3 8 0 2 2 8 0
has stdout "heads=2 queries=1 keys=2 dim=4 dtype=f32 causal=2 group=2"

# Equal weights that are divided by their total first, and added in order, make 1.00062227.
mapfile -t ones < <(perl -e 'print "1\n" x 50000')
npy q.npy '<f4' '1, 1' 0
npy v.npy '<f4' '50000, 1' "${ones[@]}"
judged 0 attention q=q.npy k=v.npy v=v.npy -- out '<f4' '1, 1' 1.00062227
judged 1 attention q=q.npy k=v.npy v=v.npy -- out '<f4' '1, 1' 1.002

# Any of the tied maxima, but no repeated, stray or lesser index. indices CODE SORTED INDEX...
npy x.npy '<f4' '1, 5' 7 3 7 9 7
indices() { judged "$1" topk x=x.npy "--set=sorted=$2" -- indices '<i8' '1, 3' "${@:3}"; }
indices 0 1 3 0 2
indices 0 1 3 4 0
indices 1 1 3 4 4
indices 1 1 3 0 1
indices 1 1 3 0 5
indices 1 1 3 0 -1
indices 1 1 0 3 2
indices 0 0 4 3 2
indices 1 0 0 2 4
npy values.npy '<f4' '1, 3' 9 7 7
judged 1 topk x=x.npy --set=sorted=0 --got=values=values.npy -- indices '<i4' '1, 3' 0 3 2
judged 0 topk x=x.npy --set=sorted=0 -- values '<f4' '1, 3' 7 9 7
refused "k is greater than width" verify topk --in x=x.npy --set k=6 --set width=5 --got values=values.npy

# At a tie either neighbour passes, and elsewhere only the nearest.
npy x.npy '<f4' '1, 4' 254 5 -5.2 0
judged 0 quantize x=x.npy -- values '|i1' '1, 4' 127 2 -3 0
judged 0 quantize x=x.npy -- values '|i1' '1, 4' 127 3 -3 0
judged 1 quantize x=x.npy -- values '|i1' '1, 4' 127 3 -2 0
judged 0 quantize x=x.npy --set=out_dtype=i8 -- scale '<f4' '1,' 2

# Neither the free scale of a row of zeros nor the rounding beside an outlier makes a check weak.
npy x.npy '<f4' '2, 2' 127 -3 0 0
judged 0 quantize x=x.npy --set=out_dtype=i8 -- scale '<f4' '2,' 1 1
lacks stdout weak
judged 1 quantize x=x.npy --set=out_dtype=i8 -- scale '<f4' '2,' 1 2
mapfile -t small < <(perl -e 'print "0.45\n" x 2047')
npy x.npy '<f4' '1, 2048' 127 "${small[@]}"
judged 0 quantize x=x.npy -- values '|i1' '1, 2048' 127 "${small[@]/*/0}"
lacks stdout weak

npy x.npy '<f4' '1, 3' 448 17 17.1
judged 0 quantize x=x.npy -- values '<f4' '1, 3' 448 16 18
judged 0 quantize x=x.npy -- values '<f4' '1, 3' 448 18 18
judged 1 quantize x=x.npy -- values '<f4' '1, 3' 448 18 16

# Each input keeps its own type. 0x3F80 and 0x4000 are 1 and 2 in bf16, which lacks 1.001.
npy x.npy '<V2' '1, 2' 16256 16256
npy w.npy '<f4' '2,' 1.001 2
judged 0 rmsnorm x=x.npy weight=w.npy -- y '<V2' '1, 2' 16256 16384
has stdout "dtype=bf16 weight_dtype=f32"
judged 0 matmul a=x.npy b=b8.npy -- c '<f4' '1, 1' 3
has stdout "dtype=bf16 b_dtype=e4m3"
npy a.npy '|i1' '1, 2' -1 127
npy b.npy '|i1' '2, 1' 3 2
judged 0 matmul a=a.npy b=b.npy -- c '<i4' '1, 1' 251
npy q.npy '<f4' '3, 4' 2 0 0 0 2 0 0 0 2 0 0 0
judged 2 attention q=q.npy k=k.npy v=v.npy --set=causal=2 -- out '<f4' '3, 4' 0 0 0 0 0 0 0 0 0 0 0 0
has stderr "needs at least as many keys as queries"
