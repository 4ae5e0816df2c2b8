#!/usr/bin/env bash
# .task files through the program: what they fill, how they may be saved, and how they are refused.
# shellcheck disable=SC2016 source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

cp "$SOURCE/tests/fuzz/seeds/task/small.task" .
values() { od -v -A n -t f8 -w8 -j 128 "$1"; }
# near FILE INDEX EXPRESSION: an element of a .npy file is what awk makes of the expression.
near() {
    values "$1" | awk "NR == $2 + 1 { d = \$1 - ($3); ok = d * d < 1e-28 } END { exit !ok }" ||
        fail "element $2 of $1 is not $3"
}
collocate() { kernproof eval collocate --variant reference --in "tasks=$1" --out "grid=$2" "${@:3}"; }
integrate() { kernproof eval integrate --variant reference --in "tasks=$1" --out "hab=$2" "${@:3}"; }

# Point (1,2,2) is (-1/8, 1/8, -1/4) from A and (-3/8, 1/8, 1/4) from B; (2,1,3) is (3/8, -1/8, 1/4)
# and (1/8, -1/8, 3/4). The block of pab begins at (1,1), and its first entry is inactive.
FIRST='exp(-1.5 * 6 / 64 - 0.5 * 14 / 64)' SECOND='exp(-1.5 * 14 / 64 - 0.5 * 38 / 64)'
exits 0 collocate small.task grid.npy
head -c 128 grid.npy | grep -aq "(6, 5, 4" || fail "the grid's shape"
near grid.npy $((1 + 4 * (2 + 5 * 2))) "2 * (-0.5 / 8 - 0.25 / 8 - 2 / 4) * $FIRST"
exits 0 integrate small.task hab.npy
head -c 128 hab.npy | grep -aq "(1, 4" || fail "hab's shape"
near hab.npy 0 0
near hab.npy 1 "1.5 * -1 / 8 * $FIRST - 3 * 3 / 8 * $SECOND"

# The user's own grid takes the place of the file's: then the sum of its squares is rscale pab . hab.
exits 0 integrate small.task own.npy --in grid=grid.npy
SQUARES=$(values grid.npy | awk '{ sum += $1 * $1 } END { printf "%.17g", sum }')
values own.npy | tr '\n' ' ' | awk "{ exit (2 * (0.5 * \$2 - 0.25 * \$3 + 2 * \$4) / $SQUARES - 1) ^ 2 > 1e-26 }" ||
    fail "--in grid was not used"

# Copies move and have their own coefficients; the first is the file's.
exits 0 kernproof run --backend emu --in tasks=small.task --set copies=40
holds '[.results[].op] | unique == ["cab_to_cxyz", "collocate", "cxyz_to_cab", "integrate"]'
holds '.results | all(.params.n == 40 and .inputs.tasks.name == "small.task")'
holds '.results | all(.verdict == if .variant == "sorted" and .params.forces == 1 then "skip" else "pass" end)'
exits 0 integrate small.task copies.npy --set copies=40
[ "$(values copies.npy | head -n 4)" = "$(values hab.npy)" ] || fail "the first copy differs"
[ "$(values copies.npy | awk 'NR % 4 == 2' | sort -u | wc -l)" -gt 10 ] || fail "the copies did not move"
exits 0 kernproof eval cab_to_cxyz --variant reference --in tasks=small.task --set copies=40 --out cxyz=cxyz.npy
[ "$(values cxyz.npy | awk 'NR % 4 == 2' | sort -u | wc -l)" = 40 ] || fail "copies share coefficients"
refused "copies repeats the task of --in" eval collocate --variant reference --set copies=2 --out grid=x.npy
refused "set copies to at most 21474836" eval collocate --variant reference --in tasks=small.task \
    --set copies=2^27 --out grid=x.npy

sed 's/$/\r/' small.task >crlf.task
{ printf '\xef\xbb\xbf' && cat small.task; } >mark.task
{ printf '\xff\xfe' && iconv -t UTF-16LE crlf.task; } >wide.task
{ cat small.task && printf '\n  \n\r\n'; } >blank.task
head -c -1 small.task >unended.task
sed 's/ /\t /g; s/$/ /; s/^o1/\n&/' small.task >"spaced 'é'.task"
sed 's/^zeta 1.5/zeta 0.15D+01/; s/^zetb 0.5/zetb 5d-1/' small.task >fortran.task
for file in fortran crlf mark wide blank unended "spaced 'é'"; do
    exits 0 collocate "$file.task" same.npy
    cmp grid.npy same.npy
done

# bad EDIT MESSAGE
bad() {
    sed "$1" small.task >bad.task
    refused "bad.task: $2" eval integrate --variant reference --in tasks=bad.task --out hab=x.npy
}
bad d 'line 1: the file is cut short'
bad ':a;N;$!ba;y/\n/\r/' 'line 1: lines end in a carriage return alone'
bad 1s/v10/v9/ 'line 1: expected the version v10, found "v9"'
bad '36,$d' 'line 36: the file is cut short: expected pab'
bad '$d' 'line 51: the file is cut short: expected #THE_END'
bad '$a more' 'line 52: expected nothing after #THE_END'
bad '9{h;d};10G' 'line 9: expected zeta, found "zetb"'
bad 's/^func 100/func 301/' 'line 4: func must be 100 or 200, not 301'
bad 's/^la_max 1/la_max 10/' 'line 5: la_max must be a whole number from 0 to 9'
bad 's/^lb_min 0/lb_min 1/' 'line 8: lb_min must be a whole number from 0 to lb_max'
bad 's/^zeta 1.5/zeta 1,5/' 'line 9: expected a finite number, found "1,5"'
bad 's/^zeta 1.5/zeta 1.5D/' 'line 9: expected a finite number, found "1.5D"'
bad 's/^zeta 1.5/zeta 0/' 'line 9: zeta must be from'
bad 's/^rscale 2/rscale nan/' 'line 11: expected a finite number'
bad 's/^dh 1/dh 2/' 'line 13: the row is out of order: expected 1, found 2'
bad 's/^dh_inv 1 0 4/dh_inv 1 0 5/' 'line 15: dh_inv is not the inverse of dh'
bad 's/^ra 0.625/ra 9e8/' 'line 18: ra puts the centre over 2^30 grid steps'
bad 's/^rab .*/rab 0 0/' 'line 19: expected a finite number, found the end of the line'
bad 's/^rab .*/& 0/' 'line 19: expected the end of the line, found "0"'
bad 's/^npts_local .*/npts_local 9999 9999 9999/' 'line 21: npts_local makes a grid of more than 2^28'
bad 's/^npts_local 4 5/npts_local 4 4/' 'line 24: radius takes the task out of the local grid'
bad 's/^radius .*/radius 129/' 'line 24: radius reaches more than 512 grid steps'
bad 's/^o1 1/o1 2/' 'line 27: n1 is 5, too small for the 4 functions from offset o1 = 2'
bad 's/^n2 2/n2 65536/' 'line 39: expected pab, found "ngrid_nonzero"'
bad 's/^pab 0 3/pab 0 4/' 'line 32: the column is out of order: expected 3, found 4'
bad 's/^ngrid_nonzero 2/ngrid_nonzero 121/' 'line 39: ngrid_nonzero must be a whole number from 0 to 120'
bad 's/^ngrid_nonzero 2/ngrid_nonzero 3/' 'line 42: expected grid, found "hab"'
bad 's/^grid 2 1 3/grid 2 5 3/' 'line 40: the index j must be a whole number from 0 to 4, not 5'
bad 's/^grid 2 1 3/grid 1 2 2/' 'line 41: this grid point is also on line 40'
bad 's/^hab 1 1/hab 0 1/' 'line 42: the row is out of order'
refused "a .task file goes to --in tasks=FILE" eval integrate --variant reference --in grid=small.task --out hab=x.npy

# A row has the file's own grid for its size, so that picks do not take it for a generated one.
exits 0 kernproof check --backend emu --op collocate --case small --in tasks=small.task
row columns '.params.points == 4'
