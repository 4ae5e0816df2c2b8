#!/usr/bin/env bash
# scripts/gate-trial counts what happened. A stand-in runs its kernels on emu and gives them times:
# 10 us and 90 us of work, 20% more in the run same-2, and no planted work for one row in slow-1.
# shellcheck source=tests/support/cli.sh
source "$(dirname "$0")/../support/cli.sh"

cat >timed <<'EOF'
#!/usr/bin/env bash
[ "$1" = run ] || exec kernproof "$@"
declare -A given=([--threshold]=3)
for ((i = 2; i < $#; i += 2)); do given[${!i}]=${*:i+1:1}; done
out=${given[-o]}
kernproof run --backend emu --suite smoke --plugin "${given[--plugin]}" --op 'trial_*' \
    --case "${given[--case]}" -o "$out" || exit
jq --arg plant "0 ${GATE_TRIAL_PLANT:-0 0 0 0 0 0}" --arg run "${out##*/}" '.results[] |=
    (($plant | split(" ")) as $percents | (.params.plant // 0) as $p |
     (if $run == "slow-1" and $p == 2 then 0 else $percents[$p] | tonumber end) as $more |
     .time.median_us = (10 + 0.9 * (100 + $more)) * (if $run == "same-2" and $p == 0 then 1.2 else 1 end))
    ' "$out/results.json" >"$out/timed.json"
mv "$out/timed.json" "$out/results.json"
[ -n "${given[--baseline]:-}" ] || exec kernproof export "$out/results.json" --csv "${given[--csv]}"
exec kernproof compare "${given[--baseline]}" "$out/results.json" --csv "${given[--csv]}" \
    --threshold "${given[--threshold]}" --allow-missing
EOF
chmod +x timed
exits 0 "$SOURCE/scripts/gate-trial" ./timed "$PLUGINS/gate_trial.so" trial 2
has stdout "5.56 5.56 5.56 5.56 5.56 5.56"
has stdout "same build: 1 alarms in 2 runs"
has stdout "same build: 2 alarms in 6 ordered pairs"
has stdout "trial_compute   100.0 us, slowed by 5.00%: caught in 2 of 2"
has stdout "trial_stream    100.0 us, slowed by 2.50%: caught in 1 of 2"
has trial/summary.txt "all six caught in 1 of 2 runs"
exits 2 "$SOURCE/scripts/gate-trial" ./timed "$PLUGINS/gate_trial.so" trial
