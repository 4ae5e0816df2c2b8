#!/usr/bin/env bash
# Many files: steps by commit, shards and repeats, and GPUs side by side.
# shellcheck source=tests/report/support.sh
. "$(dirname "$0")/support.sh"
needs_gnuplot

# Every row is 20% slower at commit 3 alone, and all have 1% of noise. One is 8% slower from
# commit 7 on, with a new driver, and another has three times the error from commit 5 on.
# shellcheck disable=SC2016
synthetic 'range(11) as $i | file([rows("alpha"; [4194304])]) | at_commit($i)
    | .environment.driver = (if $i < 7 then "570" else "580" end)
    | .results |= (map(slower((if $i == 3 then 1.2 else 1 end) + 0.01 * ($i + .time.median_us | noise)))
                   | .[1] |= slower(if $i >= 7 then 1.08 else 1 end)
                   | .[4].error.total_rel_l2 *= (if $i >= 5 then 3 else 1 end))' |
    split -l 1 -d --additional-suffix=.json - run

# The files are put in the order in which they were run.
exits 0 kernproof report run1*.json run0*.json
STEP="//tr[@class = 'step']"
counts 2 "$STEP"
shows "${STEP}[td = 'c0ffee7'][td = 'staged'][contains(., 'degree=4 f32')][contains(., 'slower')]
       [contains(., 'driver changed from 570 to 580')]"
shows "${STEP}[td = 'c0ffee5'][td = 'naive'][contains(., 'degree=4 bf16')][contains(., '3.00× more error')]"
counts 12 "//figure[contains(figcaption, 'time by commit')]"
counts 6 "//figure[contains(figcaption, 'error by commit')]"
counts 1 "//figure[contains(p, 'staged steps at c0ffee7')]"
counts 2 "//figure[contains(p, 'steps at')]"

exits 0 kernproof report --order given run09.json run08.json run07.json run06.json run05.json
counts 1 "$STEP"
shows "${STEP}[td = 'c0ffee6'][contains(., 'faster')]"

# The answer is the newest commit's: a failure that has gone is not in it.
synthetic 'standard | at_commit(-1)' >old.json
exits 0 kernproof report old.json run00.json
shows "(//h2)[1][contains(., 'No failure in 12 rows')]"

# Shards of one commit are one run; a repeat is another, and its rows replace the earlier ones.
jq '.results |= .[:6]' run00.json >first.json
jq '.results |= .[6:]' run00.json >second.json
exits 0 kernproof report first.json second.json
shows "(//h2)[1][contains(., 'No failure in 12 rows')]"
counts 0 "//h2[contains(., 'History')]"
jq '.results[0].verdict = "fail"' first.json >again.json
exits 0 kernproof report first.json second.json again.json
shows "(//h2)[1][contains(., '1 of 12 rows failed')]"
shows "//h2[contains(., 'History of 2 runs')]"
jq '.results[0] |= (.verdict = "skip" | del(.time, .error))' first.json >skipped.json
exits 0 kernproof report first.json second.json again.json skipped.json
shows "(//h2)[1][contains(., '1 of 12 rows failed')]"

# A file from before a parameter was added still lines up.
for i in 5 6; do
    jq 'del(.results[].params.layout, .operations[].params.layout)' run0$i.json >older$i.json
done
exits 0 kernproof report older5.json older6.json run07.json run08.json
shows "${STEP}[td = 'c0ffee7']"

# Another GPU is no step in this one's history.
synthetic 'file([rows("alpha"; [4194304])]) | on_other_gpu' >other.json
synthetic 'file([rows("alpha"; [4194304])])' >this.json
exits 0 kernproof report this.json this.json other.json other.json
counts 0 "$STEP"
SIDES="//section[h2 = 'GPUs side by side']"
shows "$SIDES//thead/tr[th = 'Test GPU'][th = 'Other GPU']"
counts 6 "$SIDES//tbody/tr[td = '2.00×']"
shows "$SIDES//tr[td = '95.3 µs'][td = '47.6 µs']"
shows "$SIDES$(plot alpha)[contains(p, 'Other GPU')]"

# A parameter that only one GPU's version has does not keep their cases apart, in either order.
jq '.operations.alpha.params.newer = {role: "option", default: 0} | .results[].params.newer = 0' other.json >newer.json
for files in 'this.json newer.json' 'newer.json this.json'; do
    # shellcheck disable=SC2086
    exits 0 kernproof report $files
    shows "$SIDES//tr[td = '95.3 µs'][td = '47.6 µs']"
done
