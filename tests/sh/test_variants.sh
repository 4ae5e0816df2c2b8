#!/usr/bin/env bash
# The harmonics variants on the emulator: verdicts, known defects, accuracy and sharpness.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
# shellcheck source=tests/support/built_in.sh
. "$SOURCE/tests/support/built_in.sh"

check_operations 'sh_*'

# Each variant passes in all four dtypes, but for the 16-bit defects.
for variant in naive_fixed16 naive_soa soa staged warp recompute; do
    row $variant '.verdict == "pass" or .verdict == "skip"'
    holds "[.results[] | select(.variant == \"$variant\" and .verdict == \"pass\") | .params.dtype]
           | unique | length == 4"
done
holds '[.results[] | select(.verdict == "known_defect") | [.op, .variant, .params.dtype]] | unique ==
       [["sh_backward_stored", "naive", "bf16"], ["sh_backward_stored", "naive", "f16"],
        ["sh_forward", "naive", "bf16"], ["sh_forward", "naive", "f16"]]'
holds '[.results[] | select(.case == "small" and .params.dtype == "f32" and .verdict == "pass")]
       | length > 0 and all(.error.sharpness < 1e-5)'

# The factored form keeps within 5e-7 at degree 8; the expanded one does not.
exits 0 kernproof run --backend emu --op sh_forward --case unit --set n=10000 --set degree=8 \
    --set dtype=f32 --set jacobian=0 --set phase=cs --set fill=unit,poles
for variant in staged soa; do
    row $variant '.verdict == "skip" or .error.max_abs < 5e-7'
done
row naive '.verdict == "skip" or .error.max_abs > 1e-6'

# A defect is declared only where it exists.
exits 0 kernproof run --backend emu --op sh_forward --variant naive --case unit --set n=1000 \
    --set degree=2 --set layout=aos --set dtype=f16,bf16
row naive '.verdict == "pass"'
