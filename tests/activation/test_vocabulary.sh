#!/usr/bin/env bash
# A softmax over a vocabulary is a long sum: a few terms that are missing from it must show.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

# change EXPRESSION: got.npy is truth.npy, which holds float64, with a Perl expression applied.
change() {
    CHANGE=$1 perl -0777 -pe 'my $start = 10 + unpack "x8 v", $_;
        my $change = eval "sub { $ENV{CHANGE} }";
        substr($_, $start) = pack "d*", map { $change->() } unpack "d*", substr $_, $start' truth.npy >got.npy
}

# shellcheck disable=SC2016
while read -r width gain; do
    sets=(--set n=1 --set "width=$width")
    exits 0 kernproof run --backend emu --op softmax --case small --set dtype=f32 "${sets[@]}"
    kernproof eval softmax --variant reference "${sets[@]}" --out y=truth.npy
    for expression in "\$_ * $gain" 'unpack "f", pack "L", (unpack("L", pack "f", $_) + 0x8000) & 0xFFFF0000'; do
        change "$expression"
        exits 1 kernproof verify softmax "${sets[@]}" --got y=got.npy
    done
done <<'END'
50257  1.0003
151936 1.0005
262144 1.0008
262400 1.0008
END
