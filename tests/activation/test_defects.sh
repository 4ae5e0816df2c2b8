#!/usr/bin/env bash
# The manual's table of known defects is true and complete, and `audit` finds every one.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
# shellcheck source=tests/support/npy.sh
. "$SOURCE/tests/support/npy.sh"

kernproof list --json >list.json
OURS='.operations[] | select(.header | test("kernels/(activation|utility)/"))'

# begins_with VARIANT VALUES: the output starts with these values, to the digits that they have.
begins_with() {
    exits 0 kernproof eval "$op" --variant "$1" "${arguments[@]}" --out "$output=got.npy"
    npy_text got.npy | WANTED=$2 perl -ne '
        my @got = split " ", s/.*\)//r;
        # An f16 comes as its bits. The table has no negative one, and no NaN.
        @got = map { $_ == 0x7C00 ? "inf" : $_ < 1024 ? $_ / 2**24 : (1024 + $_ % 1024) * 2**(($_ >> 10) - 25) } @got if /^<f2/;
        for my $wanted (split /,/, $ENV{WANTED} =~ s/ //gr) {
            my $digits = length($wanted =~ s/e.*|\D//gr =~ s/^0+//r) || 1;
            my $seen = sprintf "%.*g", $digits, shift @got;
            die "$seen, not $wanted\n" unless $seen == $wanted || "$seen$wanted" =~ /nan.*nan/i;
        }' || fail "$op/$1 under $settings"
}

while IFS='|' read -r _ op defect settings inputs wrong right _; do
    op=${op// /} defect=${defect// /}
    jq -e ".operations[] | select(.name == \"$op\")" list.json >op.json || continue
    output=$(jq -r 'first(.tensors[] | select(.direction != "in")).name' op.json)
    arguments=(--backend emu)
    for setting in $settings; do arguments+=(--set "$setting"); done
    for input in $inputs; do
        list=${input#*=}
        if [[ $list == *..* ]]; then list=$(seq -s, "${list%..*}" "${list#*..}"); fi
        IFS=, read -ra values <<<"$list"
        npy "${input%=*}.npy" '<f4' "${#values[@]}," "${values[@]}"
        arguments+=(--in "${input%=*}=${input%=*}.npy")
    done
    begins_with naive "$wrong"
    begins_with "$(jq -r '.variants | map(.name) | if index("rows") then "rows" else last end' op.json)" "$right"
    echo "$op $defect" >>tabled
done < <(sed -n '/^## Known defects/,/^## The bound/p' "$SOURCE/docs/operations/activations.md" | grep '^| `' | tr -d '`')

jq -r "$OURS | .name + \" \" + .variants[].defects[].name" list.json | sort >declared
has declared "activation_forward softplus_overflow"
sort -u tabled | diff - declared || fail "the table and the declared defects differ"

mapfile -t ops < <(jq -r "$OURS | \"--op=\(.name)\"" list.json)
PATH=/nonexistent exits 0 "$BUILD/kernproof" audit --backend emu "${ops[@]}"
jq -r '.results[] | select(.defect) | "\(.op) \(.defect)"' kernproof-out/results.json | sort -u |
    diff - declared || fail "the audit misses a defect"

# Every 16-bit input of every function was tried, and only the ports are ever wrong.
holds '[.results[] | select(.variant == "vector" and .audit.patterns == 65536 and (.op | test("activation")))
        | select(.params.dtype != "f32")] | length == 2 * (9 + 9 + 8)'
holds '.results | all(.verdict == "pass" or .variant == "naive" or (.verdict == "skip" and .op == "softmax" and .variant != "rows"))'
# Far into the tails, the tuned fp32 forms stay within a few ulps.
holds '[.results[] | select(.op == "activation_forward" and .variant == "vector" and .params.dtype == "f32"
        and (.case == "positive" or .case == "near_zero")) | .audit.max_ulps] | length == 18 and max < 4'
