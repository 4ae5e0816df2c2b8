#!/usr/bin/env bash
# What kernproof writes, and every recorded run, fits the schema; a broken file does not.
# shellcheck source=tests/report/support.sh
. "$(dirname "$0")/support.sh"
perl -MJSON::Validator -e1 2>/dev/null || skip "libjson-validator-perl is not installed"

validate() { perl "$SOURCE/tests/report/validate.pl" "$SOURCE/results/results.schema.json" "$@"; }

exits 0 kernproof run --backend emu --op 'tokens_*' -o run
exits 0 kernproof check --backend emu --op tokens_encode --shard 1/2 -o first
exits 0 kernproof check --backend emu --op tokens_encode --shard 2/2 -o second
exits 0 kernproof audit --backend emu --op tokens_encode --variant vector -o audit
exits 0 kernproof merge first/results.json second/results.json -o merged.json
synthetic 'standard | .results |= [.[0], .[-3:][]] | .results[0] |= audited' >sound.json
mapfile -t recorded < <(find "$SOURCE/results" -name '*.json' ! -name '*.schema.json')
exits 0 validate {run,first,audit}/results.json merged.json sound.json "${recorded[@]}"

faults=(
    '.version = 2' /version
    'del(.environment.backend)' /environment/backend
    '.environment.seed = 1' /environment/seed
    '.results[0].verdict = "fine"' /results/0/verdict
    'del(.results[0].params)' /results/0/params
    '.results[0].time.median_us = 0' /results/0/time/median_us
    '.results[0].error.worst = "0.5"' /results/0/error/worst
    '.results[0].audit.ulps += [0]' /results/0/audit/ulps
    'del(.results[1].failure.replay)' /results/1/failure/replay
)
for ((i = 0; i < ${#faults[@]}; i += 2)); do
    jq "${faults[i]}" sound.json >"broken$i.json"
done
exits 1 validate broken*.json
for ((i = 0; i < ${#faults[@]}; i += 2)); do
    has stdout "broken$i.json: ${faults[i + 1]}:"
done
