# The checker against planted faults, on $BACKEND. Sourced by test_faults.sh and gpu_faults.sh.
# shellcheck shell=bash

verdict() { row "$1" ".verdict == \"$2\""; }
values() { kernproof run --backend "$BACKEND" --plugin "$PLUGINS/wrong_values.so" --op dot "$@"; }
launches() { kernproof run --backend "$BACKEND" --plugin "$PLUGINS/wrong_launches.so" --op dot "$@"; }

# Under AddressSanitizer there are no guard bands: it stops the overrun itself.
overruns() { if sanitized; then verdict "$1" crash; else fails "$@"; fi; }

exits 1 values
verdict honest pass
row honest '.error.sharpness < 1e-6 and (.error.weak | not) and .error.compared == 1000'
fails nothing "1000 of 1000 elements of y are wrong: all of them, never written"
fails zeros "all of them"
fails one_nan "only element 501"
row one_nan '.failure.got == "nan" and .failure.element == "y[501]" and .error.wrong == 1'
fails one_off "only element 333"
fails gain wrong
fails half_math wrong
fails tf32_math wrong
fails adds wrong
fails skips_last "only the tail, the last 1, never written"
fails whole_tiles "only the tail, the last 40, never written"
fails every_32nd "only every 32nd element, from 31 on"
row every_32nd '.failure.smallest == "n=32"'
overruns past_end "writes past the end of y"
overruns before_start "writes before the start of y"
overruns past_workspace "writes past the end of its workspace"
fails changes_input "changes its input x"
fails zeroes_input "changes its input x"
fails stale_workspace wrong
fails hides_workspace "depends on what its output or workspace held before"
verdict no_barrier fail
[ "$BACKEND" = cuda ] || fails no_barrier "a barrier is missing"
row future_gpu '.verdict == "skip" and (.reason | contains("needs sm_990"))'
holds '[.results[] | select(.verdict == "fail" and .time)] == []'

# A declared error is enforced; a defect excuses only where it applies, and only wrong values.
verdict declared approximate
fails understated "it declares 0.0005"
verdict declared_nan fail
verdict naive_gain fail
exits 1 values --variant 'naive*' --set n=100
verdict naive_right pass
row naive_gain '.verdict == "known_defect" and .defect == "small"'
overruns naive_past_end "past the end"
fails naive_nothing "never written"
exits 0 values --variant naive_gain,declared --set n=100

# The printed command replays the failure.
exits 1 values --variant one_off --seed 77
element=$(jq -r '.results[0].failure | .element + .got + .true' kernproof-out/results.json)
exits 1 bash -c "$(sed -n 's/^  replay: //p' stdout) -o again"
holds ".results[0].failure | .element + .got + .true == \"$element\"" again/results.json

exits 1 values --variant honest,truncated --set dtype=bf16
verdict honest pass
row honest '.error.total_rel_l2 > 1e-3'
row truncated '.verdict == "fail" and .error.worst < 2.01'

# A fault that depends on the tile is found by the sizes around it.
exits 0 values --variant whole_tiles --set n=1024
exits 1 kernproof check --backend "$BACKEND" --plugin "$PLUGINS/wrong_values.so" --op dot --variant whole_tiles --case tiles
holds '[.results[] | [.params.n, .verdict]] == [[63, "fail"], [64, "pass"], [65, "fail"], [129, "fail"]]'

# Where only a sample is compared, the whole is still scanned for poison and NaN.
exits 1 values --variant one_nan,skips_last --set n=1100000
row one_nan '.error.compared < .error.elements and .failure.element == "y[550001]"'
fails skips_last "never written"

exits 1 launches --timeout 1.5
fails first_only "right only on its first launch"
fails wavers "claims to be deterministic"
verdict wavers_openly pass
fails own_stream "launch and copy on context->stream"
verdict default_stream pass
fails oversized "its launch failed"
verdict hangs timeout
verdict faults crash
verdict aborts crash
verdict with_no_fault pass
holds '.complete and (.results | length) == 13'
holds '.environment | (.utc | fromdate) + .wall_s <= now'
if [ "$BACKEND" = cuda ]; then
    exits 1 launches --variant 'timed_*,knobbed,with_no_fault' --tune
    fails timed_wrong "in the timed launches"
    fails timed_skips "in the timed launches"
    row knobbed '.verdict == "fail" and .knobs.gain == 2'
    row with_no_fault '.time.median_us > 0'
fi
exits 1 launches --variant knobbed --knob gain=2
has stdout "--knob gain=2"

exits 1 kernproof check --backend "$BACKEND" --plugin "$PLUGINS/wide_index.so" --op digits
verdict wide pass
row narrow '(.verdict == "fail") == (.case == "late" or .case == "huge")'

exits 0 kernproof check --backend "$BACKEND" --plugin "$PLUGINS/lanes.so" --op lanes --variant right
holds '(.results | length) == 10'

exits 1 kernproof run --backend "$BACKEND" --plugin "$PLUGINS/ragged.so" --op segments
verdict naive pass
row overwrites '.verdict == "fail" and .failure.tensor == "totals"'

# Integers that the contract leaves open may hold anything, at each launch.
exits 1 kernproof check --backend "$BACKEND" --plugin "$PLUGINS/open_tail.so" --op front --variant honest,one_short
verdict honest pass
fails one_short "only element 49, never written"

# What a launch keeps from the one before is right until the inputs change.
exits 1 kernproof check --backend "$BACKEND" --plugin "$PLUGINS/wrong_memory.so" --op dot
fails caches "keeps something from its last launch"
fails trusts_flag "keeps something from its last launch"
verdict with_no_fault pass
exits 1 bash -c "$(sed -n 's/^  replay: //p' stdout | tail -n 1)"
fails trusts_flag "keeps something from its last launch"
