#!/usr/bin/env bash
# run --baseline and check --baseline.
# shellcheck source=tests/support/cli.sh
source "$(dirname "$0")/../support/cli.sh"

drift=(--backend emu --plugin "$PLUGINS/gate_drift.so" --op drift)
# gated CODE TEXT [OPTIONS]
gated() {
    exits "$1" kernproof run "${drift[@]}" --baseline base.json "${@:3}"
    has stdout "$2"
}
baseline() { jq "$1" base/results.json >base.json; }

exits 0 kernproof run "${drift[@]}" -o base --junit plain.xml
has plain.xml 'tests="6" failures="0"'
baseline .
gated 0 "No regression in 6 rows: 6 unchanged"
lacks stderr again

# An alarm that a fresh process does not repeat is dropped, though compare would raise it.
touch drifts-once
gated 0 "6 unchanged"
has stderr "measuring 3 suspect rows again"
row moody '.measured_again and .error.rel_l2 == 0'
row steady '.measured_again | not'
exits 1 kernproof compare base.json kernproof-out/first-results.json
exits 0 kernproof compare base.json kernproof-out/results.json
gated 0 "6 unchanged"
[ ! -e kernproof-out/first-results.json ] || fail "an earlier run's first results were left"

# One that it repeats stands, and a wrong answer the second time is not lost.
touch drifts
gated 1 "3 less accurate" --markdown gate.md --junit gate.xml
has gate.md "measured again in a fresh process"
has gate.xml 'failures="3"'
gated 0 "(3 accepted)" --accept drift/moody
lacks stderr again
rm drifts
touch drifts-once breaks-next
gated 1 "3 broken"
row moody '.verdict == "fail"'
rm breaks-next

# Rows outside the selection are not missing.
gated 0 "in 3 rows" --variant steady
gated 0 "in 2 rows" --case small
gated 0 "in 2 rows" --set n=500
gated 0 "in 2 rows" --shard 2/3
gated 0 "in 0 rows" --shard 4/4
for other in '.op = "other"' '.cache = "warm"' '.inputs.x = {name: "x.npy", digest: "1"}'; do
    baseline ".results += [.results[0] | $other]"
    gated 0 "6 unchanged"
done
for other in '.suite = "full"' '.command += " --set n=9"'; do
    baseline ".results += [.results[0] | .params.n = 9] | .environment |= ($other)"
    gated 0 "6 unchanged"
done
baseline '.results |= map(select(.case != "small"))'
gated 0 "2 new" --shard 1/3

# Rows inside it are.
for gone in '.case = "gone"' '.params.n = 9' '.variant = "gone"'; do
    baseline ".results += [.results[0] | $gone]"
    gated 1 "1 missing"
done
gated 1 "1 missing" --shard 1/3
gated 0 "2 unchanged" --shard 2/3
gated 0 "(1 accepted)" --allow-missing

exits 0 kernproof check "${drift[@]}" -o checked
touch drifts
exits 1 kernproof check "${drift[@]}" --baseline checked/results.json
has stdout "4 less accurate"
rm drifts

# unmeasured TEXT [OPTIONS]: refused before any kernel has run.
unmeasured() {
    touch drifts-once
    refused "$1" run "${drift[@]}" "${@:2}"
    rm drifts-once
}
unmeasured "cannot read absent.json" --baseline absent.json
unmeasured "would replace its baseline" --baseline base/results.json -o base/
unmeasured "give --baseline" --threshold 5
unmeasured "cannot write" --baseline base.json --junit absent/gate.xml
unmeasured "would replace a results file" --baseline base.json --csv base.json
baseline '.complete = false'
unmeasured "is incomplete" --baseline base.json
baseline '.environment += {backend: "cuda", gpu: "H100"}'
unmeasured "different back ends" --baseline base.json
baseline '.results[].params.n += 1'
unmeasured "no row in common" --baseline base.json
unmeasured "no row in common" --baseline base.json --shard 1/2
