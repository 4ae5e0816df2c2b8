#!/usr/bin/env bash
# Every rule and exit code of compare.
# shellcheck source=tests/support/cli.sh
source "$(dirname "$0")/../support/cli.sh"
# shellcheck source=tests/gate/synthetic.sh
source "$SOURCE/tests/gate/synthetic.sh"

# judged CODE TEXT BASE_FILTER NEW_FILTER [OPTIONS]
judged() {
    synthetic base.json "$3"
    synthetic new.json "$4"
    exits "$1" kernproof compare base.json new.json "${@:5}"
    cat stdout stderr >both
    has both "$2"
}

# Speed: the fastest round, past both the threshold and a microsecond.
judged 0 "No regression in 3 rows: 3 unchanged" . '.results |= reverse'
judged 0 "3 unchanged" . 'first(flat(102.9))'
judged 1 "1 regression in 3 rows: 1 slower, 2 unchanged" . 'first(flat(103.1))'
has stdout "+3.1%  sum/warp/big/n=1000/dtype=f32"
judged 0 "3 unchanged" . 'first(flat(108))' --threshold 10
judged 1 "1 slower" . 'first(flat(102))' --threshold 1
judged 0 "3 unchanged" 'first(flat(5))' 'first(flat(5.9))'
judged 1 "1 slower" 'first(flat(5))' 'first(flat(6))'
judged 0 "3 unchanged" . 'first(rounds([108, 108, 100, 108, 108]))'
judged 1 "1 slower" 'first(rounds([100, 100, 150, 100, 100]))' 'first(flat(105))'
judged 1 "1 slower" . 'first(.time = {median_us: 105})'
judged 0 "1 faster" . 'first(flat(90))'
judged 1 "throttled samples: 7" . 'first(flat(110) | .time.throttled = 7)'

# One fast round does not hide that the others are slow.
judged 1 "+50.0%" . 'first(rounds([150, 150, 100, 150, 150]))'
has stdout "by its median round"
judged 1 "1 slower" . 'first(rounds([1000, 1000, 90, 1000, 1000]))'
judged 1 "1 slower" . 'first(rounds([100, 100, 125, 125, 125]))'
judged 1 "1 slower" 'first(rounds([100, 100, 100, 200, 200]))' 'first(rounds([100, 300, 300, 300, 300]))'
judged 0 "3 unchanged" . 'first(rounds([100, 100, 100, 150, 150]))'

# Medians that an earlier release stored on a coarse timer may differ by a tick.
judged 0 "3 unchanged" 'first(flat(5.12))' 'first(flat(6.144))'
judged 1 "1 slower" 'first(flat(5.12))' 'first(flat(7.168))'

# Across cards the threshold is wider, and that is said.
card() { echo ".environment += {gpu_uuid: \"GPU-$1\", utc: \"2026-01-01T$2:00:00Z\"}"; }
unnamed='del(.environment.gpu_uuid)'
judged 1 "1 slower" "$(card a 01)" "$(card a 20) | first(flat(104))"
lacks stdout card
judged 0 "from GPU-a to GPU-b, so the threshold is 10%" "$(card a 01)" "$(card b 01) | first(flat(109))"
judged 1 "1 slower" "$(card a 01)" "$(card b 01) | first(flat(115))"
judged 1 "cards of one model differ" "$(card a 01)" "$(card b 01) | first(flat(104))" --threshold 3
judged 0 "not known to be from one card" "$(card a 01) | $unnamed" "$(card a 20) | first(flat(109))"
judged 1 "1 slower" "$(card a 01) | $unnamed" "$(card a 01) | first(flat(104))"

# Sizes around a variant's tile move with it.
judged 0 "1 new, 2 unchanged" 'first(.tile = 1000)' 'first(.tile = 500 | .params.n = 500)'
judged 1 "1 missing" 'first(.tile = 1000)' 'first(.tile = 1000 | .params.n = 500)'
judged 1 "1 missing" 'first(.tile = 1000)' 'del(.results[0])'

# A time that is lost, or impossible, is missing. No excuse covers all of them.
judged 1 "it was timed, and now has no time" . 'first(del(.time))'
judged 0 "missing (accepted)" . 'first(del(.time))' --allow-missing
judged 1 "3 missing" . 'del(.results[].time)'
judged 2 "has lost its time" . 'del(.results[].time)' --allow-missing
judged 2 "has lost its time" . 'del(.results[].time)' --accept '*'
skipped='.results[] |= (.verdict = "skip" | del(.time))'
judged 1 "3 missing" . "$skipped"
judged 2 "is skipped or gone" . "$skipped" --allow-missing
impossible='first(flat(2) | .time += {floor_us: 90, limit: "bandwidth", fits_l2: false})'
judged 1 "far under its roofline time" . "$impossible"
judged 0 "a time on one side only: 1" "$impossible" .

# Noise is said, and hides only what it can explain.
two_speeds='first(rounds([106, 100, 106, 100, 106]))'
scattered='first(rounds([100, 130, 80, 150, 120]))'
judged 0 "1 too noisy" "$two_speeds" 'first(flat(106))'
judged 0 "1 too noisy" 'first(flat(106))' "$two_speeds"
judged 1 "1 slower" "$two_speeds" 'first(rounds([111, 105, 111, 111, 111]))'
judged 0 "1 too noisy" "$scattered" "$scattered"
judged 0 "1 too noisy" "$scattered" 'first(rounds([95, 160, 110, 140, 170]))'
judged 1 "1 slower" "$scattered" 'first(flat(400))'
judged 0 "1 too noisy" . 'first(rounds([106, 111, 116, 121, 126]))'
judged 1 "1 slower" . 'first(rounds([108, 115, 122, 129, 136]))'
judged 1 "1 slower" . 'first(rounds([120, 127, 134, 141, 148]))'
judged 1 "1 slower" . 'first(rounds([500, 650, 800, 950, 1100]))'
judged 0 "1 faster" 'first(rounds([500, 650, 800, 950, 1100]))' .
judged 0 "1 too noisy" 'first(rounds([100, 100, 100, 114, 114]))' 'first(flat(114))'
judged 1 "1 slower" 'first(rounds([100, 100, 100, 116, 116]))' 'first(flat(116))'
disturbed='first(rounds([100, 100, 100, 200, 200]))'
judged 1 "1 slower" "$disturbed" 'first(flat(200))'
judged 1 "1 slower" "$disturbed" 'first(rounds([200, 300, 400, 500, 600]))'

# Verdicts.
for verdict in fail crash timeout known_defect approximate; do
    judged 1 "was pass, now $verdict" . "first(.verdict = \"$verdict\")" --accept '*' --allow-missing
done
failing='first(.verdict = "fail" | del(.time))'
judged 0 "1 fixed" "$failing" .
for verdict in approximate known_defect; do
    earlier="first(.verdict = \"$verdict\")"
    judged 0 "1 fixed" "$earlier" 'first(flat(90))'
    judged 1 "1 slower" "$earlier" 'first(flat(1000))'
    has stdout "was $verdict, now pass"
    judged 0 "slower (accepted)" "$earlier" 'first(flat(1000))' --accept sum/warp
done
judged 0 "1 still failing" "$failing" "$failing"
judged 1 "1 broken" 'first(.verdict = "known_defect")' "$failing"
judged 1 "1 broken" 'del(.results[0])' "$failing"
judged 0 "1 new" 'del(.results[0])' .
judged 1 "1 missing" . 'del(.results[0])'
judged 0 "missing (accepted)" . 'del(.results[0])' --allow-missing
judged 1 "was pass, now skip: too big" . 'first(.verdict = "skip" | .reason = "too big" | del(.time))'

# Accuracy, which is all that emu gates.
emu='.environment = {backend: "emu", seed: "1"} | del(.results[].time)'
judged 0 "accuracy alone" "$emu" "$emu | first(.error.rel_l2 = 1.1e-7 | .error.worst = 0.19)"
for key in rel_l2 total_rel_l2 worst; do
    judged 1 "error $key was" "$emu" "$emu | first(.error.$key *= 3.9)"
    judged 0 "3 unchanged" "$emu" "$emu | first(.error.$key *= 3.9 | .deterministic = false)"
    judged 1 "1 less accurate" "$emu" "$emu | first(.error.$key *= 5) | .environment.seed = \"2\""
done
judged 0 "1 more accurate" 'first(.error.rel_l2 = 1e-6)' .
judged 0 "3 unchanged" 'first(.error.rel_l2 = 0)' 'first(.error.rel_l2 = 3e-8)'
wide='.params.dtype = "f64" | .error.rel_l2'
judged 1 "1 less accurate" "first($wide = 1e-16)" "first($wide = 1e-15)"
judged 0 "3 unchanged" 'first(.error.compared = 3)' 'first(.error.compared = 3 | .error.rel_l2 = 1e-5)'
judged 0 "version of kernproof changed" '.environment.kernproof = "0.0.1"' 'first(.error.worst = 0.9)'
judged 1 "error worst" 'first(.error.compared = 3)' 'first(.error.compared = 3 | .error.worst = 0.9)'

# Accepting.
judged 0 "slower (accepted)" . 'first(flat(110))' --accept sum/warp
judged 0 "(1 accepted)" . 'first(flat(110))' --accept 'sum/*/n=1000'
judged 1 "--accept sum/war matches no row" . 'first(flat(110))' --accept sum/war

# The key: not the order of parameters, nor knobs, nor an input's name; and defaults fill in.
judged 0 "3 unchanged" . 'first(.params = {dtype: "f32", n: 1000} | .knobs = {block: 64})'
later='.operations.sum.params.axis.default = 2 | .results[].params.axis = 2'
judged 0 "3 unchanged" . "$later"
judged 0 "3 unchanged" "$later" .
input='first(.inputs.x = {name: "a.npy", digest: "01"})'
judged 0 "3 unchanged" "$input" "$input | first(.inputs.x.name = \"b.npy\")"
for change in '.inputs.x.digest = "02"' '.cache = "warm"' '.case = "b"' '.params.n = 7'; do
    judged 1 "1 missing, 1 new" "$input" "$input | first($change)"
done

# The environment.
judged 0 "The driver changed from 580.1 to 590.2." . \
    '.environment += {driver: "590.2", compiler: "nvcc 14", power_limit_w: 350, notes: ["busy"]}'
has stdout "The compiler changed from nvcc 13.0 to nvcc 14."
has stdout "The power limit changed from 700 W to 350 W."
has stdout "New run: busy"
judged 0 "a time on one side only: 1" 'first(del(.time))' .
judged 0 "The SM clock under load changed from 1980 MHz to 1200 MHz." \
    '.environment.limits.sm_clock_mhz = 1980' '.environment.limits.sm_clock_mhz = 1200'
judged 0 "3 unchanged" '.environment.limits.sm_clock_mhz = 1980' '.environment.limits.sm_clock_mhz = 1965'
lacks stdout clock

# What cannot be compared.
h200='.environment.gpu = "H200" | first(flat(200))'
judged 2 "different GPU models: base.json is from H100, and new.json from H200" . "$h200"
judged 0 "Nothing gated in 3 rows: 1 slower" . "$h200" --across-gpus
judged 1 "1 slower" . 'first(flat(200))' --across-gpus
judged 2 "different back ends" . "$emu"
judged 2 "new.json is incomplete" . '.complete = false'
judged 2 "base.json is incomplete" '.complete = false' .
judged 2 "no row in common" . '.results[].op = "other"' --allow-missing
judged 2 "no row in common" . '.results = []'
judged 2 "no row in common" '.results[].verdict = "skip"' '.results[].verdict = "skip"'
judged 2 "holds the row sum/warp/big/n=1000/dtype=f32 twice" . '.results += [.results[0]]'
judged 2 "upgrade kernproof" . '.version = 2'
judged 2 "would replace a results file" . . --junit ./base.json
judged 2 "--threshold takes" . . --threshold -1
refused "cannot read absent.json" compare base.json absent.json
