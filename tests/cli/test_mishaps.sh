#!/usr/bin/env bash
# Interruptions and faults of the machine lose no result, and leave no worker behind.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

QUICK=(run --backend emu --op tokens_encode)
exits 0 kernproof "${QUICK[@]}"
cp kernproof-out/results.json earlier.json
unchanged() { cmp -s earlier.json "${1:-kernproof-out/results.json}" || fail "the earlier results changed"; }

# Starts a run that finishes the row of `first_only`, then sits in `hangs`.
start_stalled() {
    perl -e '$SIG{INT} = "DEFAULT"; exec @ARGV' kernproof check --backend emu --plugin "$PLUGINS/wrong_launches.so" \
        --op dot --case small --variant first_only,hangs >stdout 2>stderr &
    run=$!
    for _ in $(seq 600); do
        worker=$(cut -d' ' -f1 "/proc/$run/task/$run/children")
        # It has used 0.3 s of CPU time only once it spins.
        [ -n "$worker" ] && awk '{ exit $14 + $15 < 30 }' "/proc/$worker/stat" && return
        sleep 0.05
    done
    fail "the run did not start"
}
worker_is_gone() {
    for _ in $(seq 40); do
        grep -qsE '^State:\s[^Z]' "/proc/$worker/status" || return 0
        sleep 0.05
    done
    fail "the worker was left behind"
}

start_stalled
kill -KILL "$run"
wait "$run" || true
worker_is_gone
unchanged

start_stalled
kill -INT "$run"
code=0
wait "$run" || code=$?
[ "$code" = 130 ] || fail "exit code $code after Ctrl-C"
worker_is_gone
holds '(.complete | not) and [.results[].variant] == ["first_only"]'
unchanged kernproof-out/results.previous.json

# A batch system signals each process of a job, in any order. That is no crash of a variant.
start_stalled
kill -TERM "$worker"
sleep 0.2
kill -TERM "$run"
wait "$run" || true
worker_is_gone
holds '(.complete | not) and [.results[].variant] == ["first_only"]'

# A full disk, as a limit on file size gives it.
cp earlier.json kernproof-out/results.json
# shellcheck disable=SC2016
exits 3 bash -c 'ulimit -f 1; kernproof check --backend emu --op tokens_encode 2>&1 | tail -n 1 >&2; exit "${PIPESTATUS[0]}"'
has stderr "free some space"
unchanged
[ -z "$(find kernproof-out -name '*.part')" ] || fail "a partial file was left"
exits 3 bash -c 'kernproof list >/dev/full'
exits 3 bash -c 'kernproof run --backend emu --op tokens_encode -o untold >/dev/full'
has stderr "cannot write to standard output"
holds .complete untold/results.json

# A run that checks nothing keeps good results; and a plugin's bytes never make them invalid text.
cat >latin.cu <<'END'
#include "kernels/tokens/tokens.h"
#include "kernproof/variant.h"
static const char *refuses(const kp_tokens_encode_args *, const kp_context *) { return "caf\xE9 \xF0\x9F"; }
static kp_status launch(const kp_tokens_encode_args *, const kp_context *) { return KP_OK; }
KP_VARIANT(tokens_encode, .name = "latin", .summary = "\xFF", .refuses = refuses, .launch = launch);
END
SKIPPED=(run --backend emu --plugin latin.cu --op tokens_encode --variant latin)
exits 2 kernproof "${SKIPPED[@]}"
has stderr "is left as it was"
unchanged
exits 0 kernproof "${SKIPPED[@]}" --allow-skipped -o latin
has latin/results.json caf
kernproof list --json --backend emu --plugin latin.cu >listed.json
holds 'any(.operations[].variants[]; .summary == "?")' listed.json
exits 0 iconv -f UTF-8 -t UTF-8 latin/results.json latin/report.html listed.json

# A folder that cannot be written to is refused before any work.
refused "cannot write earlier.json/x" "${QUICK[@]}" -o earlier.json/x
refused "choose another place" "${QUICK[@]}" -o /proc/kernproof

# A closed pipe costs neither the files nor the exit code.
perl -e 'pipe my $in, my $out; close $in; open STDOUT, ">&", $out; exec @ARGV' kernproof "${QUICK[@]}" -o piped 2>stderr
holds .complete piped/results.json

# Runs that share a folder each write a whole file.
for seed in 1 2 3 4; do
    kernproof "${QUICK[@]}" --seed $seed -o shared >/dev/null 2>&1 &
    runs+=($!)
done
for run in "${runs[@]}"; do wait "$run"; done
holds '.complete and (.results | length) == 2' shared/results.json
has shared/report.html "</html>"

# The search for the smallest failing size does not wait out a hang at one of them.
exits 1 timeout 300 kernproof check --backend emu --plugin "$PLUGINS/open_tail.so" --op front --variant stalls --timeout 1000
row stalls '.verdict == "fail"'
