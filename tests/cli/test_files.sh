#!/usr/bin/env bash
# The user's own tensors: .npy files as people save them, eval and verify.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
# shellcheck source=tests/support/npy.sh
. "$SOURCE/tests/support/npy.sh"

ROWS=(1 2 3 4 5 6 7 8 0.5 0 0 0 0 0 0 -2)
DOT=(--backend emu --plugin "$PLUGINS/wrong_values.so")
npy w.npy '<f4' '8,' 1 1 1 1 1 1 1 2

# gives FILE: the two rows, saved in some way, give their dot products.
gives() {
    exits 0 kernproof eval dot "${DOT[@]}" --variant honest --in "x=$1" --in w=w.npy --out y=y.npy
    npy_is y.npy "<f4 (2,) 44 -3.5"
}
npy x.npy '<f4' '2, 8' "${ROWS[@]}" && gives x.npy
lacks stderr converted
VERSION=2 npy v2.npy '<f4' '2, 8' "${ROWS[@]}" && gives v2.npy
VERSION=3 npy v3.npy '<f4' '2L, 8L' "${ROWS[@]}" && gives v3.npy
npy big.npy '>f4' '2, 8' "${ROWS[@]}" && gives big.npy
npy batch.npy '<f4' '2, 1, 8' "${ROWS[@]}" && gives batch.npy
FORTRAN=True npy columns.npy '<f4' '2, 8' 1 0.5 2 0 3 0 4 0 5 0 6 0 7 0 8 -2 && gives columns.npy
npy double.npy '>f8' '2, 8' "${ROWS[@]}" && gives double.npy
has stderr "double.npy holds float64: converted to f32"
npy half.npy '<f2' '2, 8' 15360 16384 16896 17408 17664 17920 18176 18432 14336 0 0 0 0 0 0 49152 && gives half.npy
has stderr "holds float16"
odd="l'été \"a=b\" \$(x).npy"
cp x.npy "$odd" && gives "$odd"

exits 0 kernproof eval dot "${DOT[@]}" --variant reference --in x=x.npy --in w=w.npy --out y=y.npy
npy_is y.npy "<f8 (2,) 44 -3.5"
exits 0 kernproof eval dot "${DOT[@]}" --variant honest --set dtype=bf16 --in x=x.npy --in w=w.npy --out y=y.npy
npy_is y.npy "<f4 (2,) 44 -3.5"
exits 0 kernproof eval dot "${DOT[@]}" --variant naive_gain --in x=x.npy --in w=w.npy --out y=wrong.npy
npy none.npy '<f4' '0, 8'
exits 0 kernproof eval dot "${DOT[@]}" --variant honest --in x=none.npy --out y=y.npy
npy_is y.npy "<f4 (0,)"
npy values.npy '<f4' '3,' 1 -2.5 1.00390625
exits 0 kernproof eval tokens_encode --backend emu --variant vector --in values=values.npy --out tokens=tokens.npy
npy_is tokens.npy "|u1 (3, 2) 0 127 160 128 0 127"

# A row on the user's data names the file, and its digest follows the contents.
exits 0 kernproof run "${DOT[@]}" --op dot --variant honest --in "x=$SCRATCH/$odd"
row honest '.params.n == 2 and (.inputs.x.name | startswith("l'\''été"))'
digest=$(jq -r '.results[0].inputs.x.digest' kernproof-out/results.json)
exits 0 kernproof run "${DOT[@]}" --op dot --variant honest --in x=big.npy
row honest ".inputs.x.digest != \"$digest\""
exits 1 kernproof run "${DOT[@]}" --op dot --variant zeros --in "x=$odd"
exits 1 bash -c "$(sed -n 's/^  replay: //p' stdout)"

# The recorded command keeps a relative path whole, holds no absolute one, and is UTF-8.
latin=try-2/$'\xe9'.npy
mkdir try-2 && cp x.npy "$latin"
exits 1 kernproof run "${DOT[@]}" --op dot --variant zeros --in "x=$latin" --timeout 90 \
    --plugin-flags "-isystem$SCRATCH/a" --plugin-flags "-I $SCRATCH/my files -DFAST -Wl,-rpath,$SCRATCH/b" --sanitizer
holds '.environment.command | contains("-I my files -DFAST -Wl,-rpath,b")'
sanitized || row zeros '.failure.replay | contains("--sanitizer")'
row zeros '.failure.replay | contains("x=try-2/?.npy") and contains("--timeout 90")'
lacks kernproof-out/results.json "$SCRATCH"
exits 0 iconv -f UTF-8 -t UTF-8 kernproof-out/results.json

bad() { refused "$1" run "${DOT[@]}" --op dot --in "x=$2" "${@:3}"; }
perl -e 'print "\x93NUMPY\2\0", pack("V", 65600), " " x 65600' >long.npy && bad "a header of over 65536 bytes" long.npy
head -c -5 x.npy >short.npy && bad "short.npy is cut short" short.npy
head -c 30 x.npy >header.npy && bad "cut short in its header" header.npy
cat x.npy x.npy >twice.npy && bad "more than one array" twice.npy
npy wide.npy '<f4' '4, 4' "${ROWS[@]}" && bad "wide.npy has the shape [4,4], and x needs" wide.npy
bad "has the shape [2,8], and x needs one like [5,8]" x.npy --set n=5
npy vast.npy '<f4' '1099511627776, 1099511627776' && bad "cut short" vast.npy
npy complex.npy '<c8' '2, 8' "${ROWS[@]}" && bad "elements of type <c8" complex.npy
VERSION=4 npy v4.npy '<f4' '2, 8' "${ROWS[@]}" && bad "version 4" v4.npy
printf 'PK\003\004arr_0.npy' >a.npz && bad "damaged or cut-short .npz" a.npz
printf 'PK\003\004archive/data.pkl' >a.pt && bad "PyTorch file: convert it with numpy.save" a.pt
printf '\200\004K' >a.pkl && bad "is a pickle" a.pkl
: >empty.npy && bad "is empty" empty.npy
bad "No such file" absent.npy
bad "not a regular file" .
npy bytes.npy '<i4' '1, 2' 7 256
refused "holds 256 at element 1, which is no u8" run --backend emu --op tokens_decode --in tokens=bytes.npy
refused "is no output" eval dot "${DOT[@]}" --variant honest --out x=y.npy
refused "holds another tensor too" eval dot "${DOT[@]}" --variant honest --in x=x.npy --out y=./x.npy
gives x.npy
refused "did you mean honest?" eval dot "${DOT[@]}" --variant honset --out y=y.npy

npy right.npy '<f4' '2,' 44 -3.5
exits 0 kernproof verify dot "${DOT[@]}" --in x=x.npy --in w=w.npy --got y=right.npy
has stdout "y: pass"
exits 1 kernproof verify dot "${DOT[@]}" --in x=x.npy --in w=w.npy --got y=wrong.npy
has stdout "2 of 2 elements of y are wrong"
has stdout "the true value is 44,"
lacks stderr "holds only"
npy nan.npy '<f4' '2,' 44 NaN
exits 1 kernproof verify dot "${DOT[@]}" --in x=x.npy --in w=w.npy --got y=nan.npy
has stdout "y[1] is nan"
refused "has the shape" verify dot "${DOT[@]}" --in x=x.npy --in w=w.npy --got y=values.npy

# A 16-bit output that was saved as float32 fails, and the message names the type that passes.
npy third.npy '<f4' '1, 8' 0.33333334 0 0 0 0 0 0 0
npy ones.npy '<f4' '8,' 1 1 1 1 1 1 1 1
THIRD=(verify dot "${DOT[@]}" --in x=third.npy --in w=ones.npy --got y=stored.npy)
for stored in bf16=0.333984375 f16=0.333251953125; do
    npy stored.npy '<f4' '1,' "${stored#*=}"
    exits 1 kernproof "${THIRD[@]}"
    has stderr "give --set dtype=${stored%=*}"
    exits 0 kernproof "${THIRD[@]}" --set "dtype=${stored%=*}"
done
for stored in 0 0.3333; do
    npy stored.npy '<f4' '1,' $stored
    exits 1 kernproof "${THIRD[@]}"
    lacks stderr "holds only"
done

# A ragged tensor, from the operation's own file format and from .npy files.
RAGGED=(segments --backend emu --plugin "$PLUGINS/ragged.so" --variant naive --out running=r.npy --out totals=t.npy)
printf '1 2 3\r\n\r\n4 5\r\n' >lines.txt
npy start.npy '<f4' '3,' 100 200 300
exits 0 kernproof eval "${RAGGED[@]}" --in values=lines.txt --in totals=start.npy
npy_is r.npy "<f4 (5,) 1 3 6 4 9"
npy_is t.npy "<f4 (3,) 106 200 309"
iconv -t UTF-16 lines.txt >wide.txt
exits 0 kernproof eval "${RAGGED[@]}" --in values=wide.txt
npy_is r.npy "<f4 (5,) 1 3 6 4 9"
npy offsets.npy '<i8' '3,' 0 1 3
exits 0 kernproof eval "${RAGGED[@]}" --in offsets=offsets.npy --in values=values.npy
npy_is r.npy "<f4 (3,) 1 -2.5 -1.49609375"
refused "values needs one like [3]" eval "${RAGGED[@]}" --in offsets=offsets.npy --in values=w.npy
npy falling.npy '<i8' '3,' 0 3 1
refused "never fall" eval "${RAGGED[@]}" --in offsets=falling.npy
truncate -s 1025M vast.txt
refused "larger than the limit of 1 GiB" eval "${RAGGED[@]}" --in values=vast.txt
printf '1\nx\n' >bad.txt
refused "bad.txt: line 2 has no number" eval "${RAGGED[@]}" --in values=bad.txt
refused "holds another tensor too" eval "${RAGGED[@]:0:7}" --out running=both.npy --out totals=both.npy
