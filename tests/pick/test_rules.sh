#!/usr/bin/env bash
# Who wins, who is left out, and where ranges end.
# shellcheck disable=SC2016
# shellcheck source=tests/pick/support.sh
. "$(dirname "$0")/support.sh"

# Only a timed row that passed.
rows '(row("slow"; 8; 15)), (row("good"; 8; 10) | .knobs = {block: 64}),
      (("fail", "known_defect", "approximate", "skip") as $v | row($v; 8; 1) | .verdict = $v),
      (row("untimed"; 8; 1) | del(.time))'
picks good
holds '.picks[0] | .margin == 0.5 and .runner_up.variant == "slow" and .tie == false and
       .knobs == {block: 64} and .sizes == {n: 8} and .options == {dtype: "f32"}' picks.json
has stdout "50.0% over slow"
picks approximate --max-error 1e-3

# A tie goes to the more accurate, then to the deterministic, then to the faster.
rows 'row("fast"; 8; 100), (row("exact"; 8; 101.9) | .error.total_rel_l2 = 5e-8),
      (row("apart"; 8; 102.1) | .error.total_rel_l2 = 0),
      (row("fast"; 9; 100) | .deterministic = false), (row("repeats"; 9; 101) | .error.total_rel_l2 = 1.01e-7),
      row("slower"; 10; 101), row("fast"; 10; 100)'
picks "exact repeats fast"
holds '.picks | all(.tie) and .[0].margin < 0' picks.json
has stdout "tie with fast"

# Constraints.
rows '(row("atomic"; 8; 1) | .deterministic = false | .error.total_rel_l2 = 1e-3 | .workspace_bytes = 4096),
      (row("rough"; 8; 2) | .error.total_rel_l2 = 1e-3 | .workspace_bytes = 2048),
      (row("hungry"; 8; 3) | .workspace_bytes = 1025), (row("lean"; 8; 4) | .error.total_rel_l2 = null)'
picks atomic
picks rough --deterministic
picks rough --max-workspace 2k
picks hungry --max-error 1e-7
picks lean --max-workspace 1k
cp picks.json before.json
exits 1 kernproof pick rows.json -o picks.json --deterministic --max-error 1e-4 --max-workspace 1k
has stderr "atomic: --deterministic"
has stderr "rough: --max-error: its error is 0.001"
has stderr "hungry: --max-workspace: it needs 1025 bytes"
has stderr "lean: --max-error: its error is not known"
cmp picks.json before.json

# Across dtypes. Without it, a dtype that cannot meet the limit is said to have no pick.
rows 'row("a"; 8; 10), (row("a"; 8; 5) | .params.dtype = "f16" | .error.total_rel_l2 = 2e-4),
      (row("a"; 8; 4) | .params.dtype = "bf16" | .error.total_rel_l2 = 2e-3)'
picks a --across dtype --max-error 1e-3
holds '.picks[0] | .across.dtype == "f16" and .runner_up.across.dtype == "f32" and .margin == 1' picks.json
picks "a a" --max-error 1e-3
holds '[.unpicked[].options.dtype] == ["bf16"]' picks.json
has stdout "No pick for tokens_encode dtype=bf16 n=8 on Big"

# A caller cannot say what its data is like, so every input counts.
rows 'def bits: .params.fill = "bits";
      row("brittle"; 8; 1), (row("brittle"; 8; 100) | bits), row("even"; 8; 4), (row("even"; 8; 9) | bits),
      row("unproven"; 8; 1), row("wrong"; 8; 1), (row("wrong"; 8; 1) | bits | .verdict = "known_defect")'
picks even
holds '.picks[0] | .median_us == 6 and .runner_up.median_us == 10' picks.json

# A range ends where the winners' lines cross, else at the geometric mean; never past a gap.
rows 'row("small"; 1000; 10), row("large"; 1000; 20), row("small"; 5000; 70), row("large"; 5000; 40),
      row("large"; 20000; 100), (row("large"; 80000; 400) | .verdict = "fail")'
picks "small large large"
holds '[.picks[].range | [.from, .to]] == [[0, 2000], [2001, 10000], [10001, 40000]]' picks.json
has stdout "FAILED case sizes"

# Knobs must serve a range and every input, so a setting that is level here and far behind next
# door gives way. One that is over 5% behind here never does.
tuned='def tuned($n; $times): row("a"; $n; $times | min) | .workspace_bytes = 0
       | .tuning = [$times | to_entries[] | {knobs: {k: (.key + 1)}, verdict: "pass", median_us: .value}]
       | .knobs = (.tuning | min_by(.median_us).knobs);'
rows "$tuned"'tuned(10; [10, 10.1]), tuned(20; [30, 20]), tuned(40; [40, 43])'
picks "a a a"
holds '[.picks[] | [.knobs.k, .measured_knobs.k]] == [[2, 1], [2, null], [1, null]]' picks.json
picks "a a a" --max-workspace 0
holds '[.picks[].knobs.k] == [1, 2, 1]' picks.json
rows "$tuned"'(tuned(10; [10, 20, 10.2]) | .params.fill = "bits"), tuned(10; [20, 10, 10.2])'
picks a
holds '.picks[0].knobs.k == 3' picks.json
rows "$tuned"'(tuned(10; [20, 10]) | .params.fill = "bits"), tuned(10; [10, 12]), tuned(20; [10, 20])'
picks "a a"
holds '[.picks[].knobs.k] == [1, 1]' picks.json

# A row is not picked if its settings have not passed the edge cases.
rows '(row("a"; 8; 1) | .edge_cases = false), (row("b"; 8; 2) | .edge_cases = true)'
picks b

# Each GPU has its own. Files from one are joined, and an older file's rows take the defaults.
rows 'row("a"; 8; 10), row("b"; 8; 20)'
rows 'row("a"; 8; 30), row("b"; 8; 20)' other.json Small
rows 'row("b"; 8; 5) | del(.params.dtype)' older.json
picks "a b" other.json
picks b older.json

exits 0 kernproof run --backend emu --op tokens_encode
exits 1 kernproof pick kernproof-out/results.json
has stderr "no row was timed"
refused 'did you mean dtype' pick rows.json --across dtpye
refused 'no row' pick rows.json --op 'sh_*'
refused 'not a results file' pick picks.json
refused 'would replace the results' pick rows.json -o ./rows.json
refused 'max-error' pick rows.json --max-error -1
