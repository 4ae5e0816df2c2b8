#!/usr/bin/env bash
# A refusal of files names its own cause, and comes before they are read.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
# shellcheck source=tests/support/npy.sh
. "$SOURCE/tests/support/npy.sh"

EVAL=(eval hashgrid_forward --backend emu --variant reference --out encoded=out.npy)
zeros table.npy '<f4' '1001,'
refused "table.npy has the shape [1001], and table needs one like" "${EVAL[@]}" --in table=table.npy
lacks stderr "other sizes"
zeros positions.npy '<f4' '5, 3'
refused "resolution passes 2^31" "${EVAL[@]}" --set growth=4 --in positions=positions.npy

# Only its values can say whether a float32 output is judged as the table's f16.
! sanitized || exit 0 # AddressSanitizer reserves terabytes
zeros table.npy '<f2' '8, 1'
zeros encoded.npy '<f4' "1, $((1 << 30))"
too_large verify hashgrid_forward --set levels=1 --set features=1 --set log2_size=3 \
    --in table=table.npy --got encoded=encoded.npy
