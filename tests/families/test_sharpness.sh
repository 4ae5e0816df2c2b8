#!/usr/bin/env bash
# Every built-in f32 operation rejects a gain of 1.0001 on its ordinary inputs, in each output.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
# shellcheck source=tests/support/built_in.sh
. "$SOURCE/tests/support/built_in.sh"

kernproof list --json >list.json
run_smoke_suite
ORDINARY='.results[] | select(.verdict == "pass" and (.params.dtype // "f32") == "f32")'

# gain FACTOR: truth.npy, which holds float64, times the factor.
gain() {
    FACTOR=$1 perl -0777 -pe 'my $start = 10 + unpack "x8 v", $_;
        substr($_, $start) = pack "d*", map { $_ * $ENV{FACTOR} } unpack "d*", substr $_, $start' truth.npy >got.npy
}

tried=0
while read -r op settings; do
    read -ra sets <<<"$settings"
    for output in $(jq -r ".operations[] | select(.name == \"$op\").tensors[] |
            select(.direction == \"out\" and (.dtype | test(\"^[ui]\") | not)).name" list.json); do
        [[ $output != values || $settings != *out_dtype=[ei]* ]] || continue # 8 bits hold no such gain
        kernproof eval "$op" --variant reference "${sets[@]}" --out "$output=truth.npy" 2>stderr ||
            { has stderr "is no output" && continue; }
        gain 1 && exits 0 kernproof verify "$op" "${sets[@]}" --got "$output=got.npy"
        # An output that is all zeros has no gain to tell.
        grep -q 'sharpness -' stdout && [ "$(jq ".operations[] | select(.name == \"$op\").k" list.json)" != 0 ] && continue
        gain 1.0001 && exits 1 kernproof verify "$op" "${sets[@]}" --got "$output=got.npy"
        tried=$((tried + 1))
    done
done < <(jq -r "[$ORDINARY] | group_by(.op)[] | (first, last) |
    [.op, (.params | to_entries[] | \"--set=\(.key)=\(.value)\")] | join(\" \")" smoke.json | uniq)
[ "$tried" -gt 0 ] || fail "nothing was tried"

# And every row says as much of itself, but for those whose least sharp output has 8 bits.
jq -c "[$ORDINARY | select(.error.sharpness >= 1e-4 and .op != \"quantize\") | [.op, .case, .params, .error.sharpness]] | unique[:5]" \
    smoke.json >blunt.json
[ "$(cat blunt.json)" = "[]" ] || fail "too blunt: $(cat blunt.json)"

# A sum of 2^17 positive terms shows a loss of 0.1%. The encodings' own tests cover their scatters.
while read -r op variant settings; do
    jq -e "any(.operations[]; .name == \"$op\")" list.json >/dev/null || continue
    read -ra sets <<<"$settings"
    exits 0 kernproof run --backend emu --op "$op" --variant "$variant" --case small \
        --set dtype=f32 "${sets[@]/#/--set=}"
    row "$variant" '.verdict == "pass" and .error.sharpness < 0.001'
done <<'END'
softmax       rows  n=1 width=2^17
layernorm     plain n=1 width=2^17 fill=positive
rmsnorm       plain n=1 width=2^17 fill=positive
matmul        plain m=1 n=1 k=2^17 fill=positive out_dtype=f32
splat_forward naive n=2^17 height=2 width=2
END
