#!/usr/bin/env bash
# Tensors in .npz and .safetensors files, in bf16 and flat; and refusals that name their cause.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
# shellcheck source=tests/support/npy.sh
. "$SOURCE/tests/support/npy.sh"

ROWS=(1 2 3 4 5 6 7 8 0.5 0 0 0 0 0 0 -2)
BF16=(16256 16384 16448 16512 16544 16576 16608 16640 16128 0 0 0 0 0 0 49152)
F16=(15360 16384 16896 17408 17664 17920 18176 18432 14336 0 0 0 0 0 0 49152)
MATMUL=(matmul --backend emu)
npy a.npy '<f4' '2, 8' "${ROWS[@]}"
npy b.npy '<f4' '8, 1' 1 1 1 1 1 1 1 2
npy c.npy '<f4' '2, 1' 44 -3.5

gives() {
    exits 0 kernproof eval "${MATMUL[@]}" --variant plain --in "a=$1" --in b=b.npy --out c=out.npy "${@:2}"
    npy_is out.npy "<f4 (2, 1) 44 -3.5"
}
bad() { refused "$1" eval "${MATMUL[@]}" --variant plain --in "a=$2" --out c=out.npy; }

npz all.npz b.npy a.npy c.npy && gives all.npz
STORED=1 npz stored.npz b.npy a.npy && gives stored.npz
cp a.npy arr_0.npy && npz one.npz arr_0.npy && gives one.npz
exits 0 kernproof verify "${MATMUL[@]}" --in a=all.npz --in b=all.npz --got c=all.npz
npz others.npz arr_0.npy b.npy && bad "has no member a: save it under that name. It holds 2: arr_0, b" others.npz
head -c -30 all.npz >cut.npz && bad "cut.npz is a damaged or cut-short" cut.npz
perl -0777 -pe 's/\0\0\x80\x40/\0\0\x80\x41/' stored.npz >flipped.npz && bad "flipped.npz is a damaged" flipped.npz

member() { echo "\"$1\": {\"dtype\": \"$2\", \"shape\": [$3], \"data_offsets\": [$4]}"; }
safetensors f32.safetensors "{\"__metadata__\": {}, $(member other F32 1 0,4), $(member a F32 2,8 4,68)}  " f 9 "${ROWS[@]}"
gives f32.safetensors
safetensors bf16.safetensors "{$(member weights BF16 2,8 0,32)}" S "${BF16[@]}" && gives bf16.safetensors
head -c -1 bf16.safetensors >cut.safetensors && bad "is cut short" cut.safetensors
safetensors odd.safetensors "{$(member a C64 2,8 0,128)}" f && bad 'type "C64"' odd.safetensors
safetensors off.safetensors "{$(member a F32 2,8 -4,60)}" f "${ROWS[@]}" && bad "offsets do not fit" off.safetensors

npy opaque.npy '<V2' '2, 8' "${BF16[@]}" && gives opaque.npy
npy bits.npy '<u2' '2, 8' "${BF16[@]}" && gives bits.npy --set dtype=bf16
has stderr "read as the bits of bf16"

# verify takes the type from the files, and says what it rounded.
npy half.npy '<f2' '2, 8' "${F16[@]}"
exits 0 kernproof verify "${MATMUL[@]}" --in a=half.npy --in b=b.npy --got c=c.npy
has stdout k=8\ dtype=f16
exits 0 kernproof verify "${MATMUL[@]}" --in a=bits.npy --in b=b.npy --got c=c.npy
has stdout k=8\ dtype=bf16
lacks stderr rounded
npy near.npy '<f4' '2, 1' 44.01 -3.5
exits 0 kernproof verify "${MATMUL[@]}" --set dtype=bf16 --set out_dtype=bf16 --in a=a.npy --in b=b.npy --got c=near.npy
has stderr "1 of the 2 values of near.npy had to be rounded to bf16"
exits 1 kernproof verify "${MATMUL[@]}" --in a=half.npy --in b=b.npy --got c=near.npy
has stdout out_dtype=f32

npy flat.npy '<f4' '16,' "${ROWS[@]}" && gives flat.npy
bad "flat.npy is flat, which leaves m and k open: give --set k=" flat.npy
npy three.npy '<f4' '3,' 1 2 3
refused "three.npy has the shape [3], and c needs one like [2,1], to go with a.npy and b.npy" \
    verify "${MATMUL[@]}" --in a=a.npy --in b=b.npy --got c=three.npy

# Limits come before any reading. The file is sparse.
npy vast.npy '<f4' '137438953472, 8' && truncate -s +4T vast.npy
exits 3 timeout 20 kernproof run --op "${MATMUL[@]}" --in a=vast.npy
has stderr "vast.npy needs at least 4 TiB"
if ! sanitized; then
    perl -e 'print "[", "0," x 1e7, "0]"' >large.json
    exits 3 bash -c 'ulimit -v 500000 && exec kernproof report large.json'
    has stderr "out of memory"
fi
