#!/usr/bin/env bash
# Every built-in operation, present and future, on the emulator.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
# shellcheck source=tests/support/built_in.sh
. "$SOURCE/tests/support/built_in.sh"

kernproof list --json >list.json
run_smoke_suite
# Each variant is checked in each of its operation's dtypes, or says why it cannot be.
jq -n --slurpfile list list.json --slurpfile run smoke.json '
    [$list[0].operations[] | .name as $op | .variants[].name as $variant
     | (([.params[] | select(.name == "dtype").choices[]] | if . == [] then [null] else . end)[]) as $dtype
     | [$op, $variant, $dtype]]
    - [$run[0].results[] | [.op, .variant, .params.dtype]]' >unchecked.json
[ "$(jq -c . unchecked.json)" = "[]" ] || fail "the smoke suite leaves out $(jq -c . unchecked.json)"
holds '.results | group_by([.op, .variant]) | all(any(.verdict != "skip"))' smoke.json

check_operations '*'
# Every declared defect shows somewhere.
jq -n --slurpfile list list.json --slurpfile run kernproof-out/results.json '
    [$list[0].operations[] | .name as $op | .variants[] | [$op, .name] + (.defects[] | [.name])]
    - [$run[0].results[] | [.op, .variant, .defect]]' >unseen.json
[ "$(jq -c . unseen.json)" = "[]" ] || fail "no case shows $(jq -c . unseen.json)"
