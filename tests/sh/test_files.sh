#!/usr/bin/env bash
# Files of the wrong shape are told the nearest one, and cases that are too large are refused unread.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
# shellcheck source=tests/support/npy.sh
. "$SOURCE/tests/support/npy.sh"

RUN=(run --backend emu)
for shapes in '50, 4=[50,3]' '50, 2=[50,3]' '5, 10, 4=[50,3]' '151,=[50,3]' '4000, 4=[4000,3]'; do
    zeros dirs.npy '<f4' "${shapes%=*}"
    refused "dirs needs one like ${shapes#*=}" "${RUN[@]}" --op sh_forward --in dirs=dirs.npy
done
zeros dirs.npy '<f4' '50, 3'
for shapes in '49, 9=[50,9]' '50, 10=[50,9]' '51, 63=[50,64]'; do
    zeros wrong.npy '<f4' "${shapes%=*}"
    refused "grad_values needs one like ${shapes#*=}, to go with dirs.npy" \
        "${RUN[@]}" --op sh_backward --in dirs=dirs.npy --in grad_values=wrong.npy
    refused "values needs one like ${shapes#*=}" verify sh_forward --in dirs=dirs.npy --got values=wrong.npy
done

! sanitized || exit 0 # AddressSanitizer reserves terabytes
zeros dirs.npy '<f4' "$((1 << 29)), 3"
zeros values.npy '<f4' "$((1 << 29)), 4"
too_large "${RUN[@]}" --op sh_forward --in dirs=dirs.npy
too_large check --backend emu --in dirs=dirs.npy
too_large verify sh_forward --in dirs=dirs.npy --got values=values.npy
has stderr "needs at least"
too_large eval sh_forward --backend emu --variant reference --in dirs=dirs.npy --out values=out.npy
too_large eval sh_forward --backend emu --variant staged --in dirs=dirs.npy --out values=out.npy
# The first of these cases fits.
zeros dirs.npy '<f4' "$((1 << 27)), 3"
too_large "${RUN[@]}" --op sh_forward --case unit --set degree=1,8 --in dirs=dirs.npy
# Here `values` would fit as floats: but the Jacobian is three times that, and the reference writes doubles.
EVAL=(eval sh_forward --backend emu --variant reference --in dirs=dirs.npy)
too_large "${EVAL[@]}" --set degree=4 --out values=out.npy
too_large "${EVAL[@]}" --set degree=3 --set jacobian=1 --out values=out.npy --out jacobian=jacobian.npy
[ ! -e out.npy ] || fail "an output was written before the refusal"
