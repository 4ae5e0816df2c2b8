#!/usr/bin/env bash
# Every built-in variant on seeded random sizes, mixes of parameters, knobs and inputs.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
# shellcheck source=tests/support/built_in.sh
. "$SOURCE/tests/support/built_in.sh"

DRAWS=${DRAWS:-8}
kernproof list --json >list.json
run_smoke_suite

# Sizes are drawn up to the smoke suite's largest; other parameters from the values that it uses.
jq -r --slurpfile list list.json --argjson draws "$DRAWS" '
    def random($key): reduce ($key | tojson | explode[]) as $c (7; (. * 48271 + $c * 16807) % 2147483647) * 48271 % 2147483647;
    def pick($key): .[random($key) % length];
    .results as $rows | $list[0].operations[] | . as $op | [$rows[] | select(.op == $op.name).params] as $seen
    | range($draws) as $draw
    | [.name, "--seed=\($draw + 100)", "--case=\(first($rows[] | select(.op == $op.name)).case)"]
      + [.params[] | .name as $name | ([$seen[][$name]] | unique) as $values | [$op.name, $name, $draw] as $key
         | "--set=\($name)=\(if .role == "size" then .min + random($key) % (($values | max) - .min + 1) else $values | pick($key) end)"]
      + [[.variants[].knobs[]] | group_by(.name)[] | .[0].name as $name
         | (reduce .[].values as $v (.[0].values; . - (. - $v))) | select(length > 0)
         | "--knob=\($name)=\(pick([$op.name, $name, $draw]))"]
    | join(" ")' smoke.json >draws.txt

# A mix that the operation refuses is no failure; but most must run.
ran=0
while read -r op words; do
    read -ra arguments <<<"$words"
    code=0
    # Without gnuplot, as these reports are not looked at.
    PATH=/nonexistent "$BUILD/kernproof" check --backend emu --op "$op" "${arguments[@]}" >stdout 2>stderr || code=$?
    [ $code = 0 ] || [ $code = 2 ] || fail "exit code $code: kernproof check --op $op $words"
    [ $code = 2 ] || ran=$((ran + 1))
done <draws.txt
[ $((4 * ran)) -ge $((3 * $(wc -l <draws.txt))) ] || fail "only $ran of $(wc -l <draws.txt) draws ran"
