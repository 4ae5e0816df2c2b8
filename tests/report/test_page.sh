#!/usr/bin/env bash
# The page of one run: its answer, its plots, and that it stands alone.
# shellcheck source=tests/report/support.sh
. "$(dirname "$0")/support.sh"
needs_gnuplot
PAGE=kernproof-out/report.html

synthetic standard >run.json
exits 0 kernproof report run.json
lacks stderr gnuplot
shows "(//h2)[1][contains(., '1 of 38 rows failed')]"
for text in 'values[3,7]' 0.28125 'only the last 3 elements' 'check --op alpha --variant broken'; do
    shows "//div[@class = 'failure'][not(preceding::figure)][contains(., '$text')]"
done

# The known defect is the quickest of its case. It is shown as wrong, and never as the fastest.
holds '[.results[] | select(.params.n == 4194304 and .params.degree == 4 and .params.dtype == "f32"
        and .time)] | min_by(.time.median_us).variant == "hasty"' run.json
counts 18 "(//details//table)[1]/tbody/tr[td/b = 'staged']"
counts 0 "(//details//table)[1]//td[contains(., 'hasty')]"
shows "(//details//table)[1]//tr[contains(td[1], 'n=2^22 degree=4 f32')][td = '95.3 µs'][td = '7.08×']"
shows "//tr[td = 'hasty'][td = 'wrong: known defect'][td = '87.7 µs']"
shows "$(plot 'Time per variant')//*[local-name() = 'title'][contains(., 'hasty')][contains(., 'wrong')]"
counts 0 "//tr[td[contains(., ' µs')]][not(.//span[contains(@class, 'verdict')])]"
shows "//tr[td = 'wide'][td = 'skip'][contains(., 'needs sm_100')]"
shows "//tr[td = 'alpha'][td = 'hasty'][td = 'drops_tail'][td = '1']"
shows "(//details//table)[1]//td[a = 'beta'][small = 'n=2^22 layout=aos']"
shows "//dl/div[dt = 'Read'][dd = '3200 GB/s']"

for title in 'Time per variant' 'Share of the roofline' 'Throughput against size' \
    'Error per variant and dtype' 'Error against time'; do
    counts 2 "$(plot "$title")"
done
shows "$(plot 'Time per variant')//*[local-name() = 'text'][. = 'unit n=2^22 degree=8 bf16']"

# The first table is the short answer, with a plugin's variants before the families.
shows "(//table)[1]//tr[td/a = 'beta'][td[contains(., 'staged')]][td = '7.08×'][td[contains(., '88%')]]"
counts 1 "$(plot Roofline)[not(preceding::section)]"
shows "//nav//a[. = 'alpha'][@class = 'worse']"
# shellcheck disable=SC2016
synthetic 'file([range(12) as $i | rows("op\($i)"; [4194304]) | slower($i + 1)])
           | .operations |= with_entries(.value.family = (if .key < "op2" then "early" else "late" end))
           | .results += [.results[] | select(.op == "op7" and .variant == "naive") | .variant = "mine" | .plugin = "mine.cu"]' >many.json
exits 0 kernproof report many.json -o many
counts 3 "(//table)[1]/tbody/tr" many/report.html
shows "(//table)[1]/tbody/tr[1][td = 'mine.cu'][contains(., '6 pass')][contains(., '7.08× the time of staged')]" many/report.html
shows "(//table)[1]/tbody/tr[td = 'early'][td = 'op11']" many/report.html
shows "(//section)[1]/h2[contains(., 'op7')]" many/report.html

# A fault that fails many rows does not hide another variant's.
synthetic 'standard | .results |= map(if .op == "alpha" and .variant == "naive" then failed else . end)' >faults.json
exits 0 kernproof report faults.json -o faults
counts 2 "//main/div[@class = 'failure']" faults/report.html
shows "//main/div[@class = 'failure'][contains(., 'alpha / broken')]" faults/report.html
counts 11 "//details/div[@class = 'failure']" faults/report.html

# A family has one colour in the roofline plots of all GPUs.
synthetic 'file([rows("beta"; [4194304])]) | on_other_gpu' >other.json
exits 0 kernproof report run.json other.json -o gpus
colour() { found "string(($(plot Roofline))[$1]//span[contains(., 'beta')]/i/@style)" gpus/report.html; }
[[ $(colour 1) == color:* && $(colour 1) == "$(colour 2)" ]] || fail "beta changes its colour"

# Files that name no family, as those of release 0.1.0, get the built-in operations'.
synthetic 'file([rows("tokens_encode"; [4194304])])' >old.json
jq -c -L "$SOURCE/tests/report" 'include "synthetic"; on_other_gpu' old.json >other.json
exits 0 kernproof report old.json other.json -o old
counts 2 "//div[@class = 'overview']//tr[td/b = 'tokens'][td/a = 'tokens_encode']" old/report.html

# Every id is unique, every reference is to one of them, and nothing else is loaded or run.
grep -oE " id=['\"][^'\"]+" $PAGE | cut -c6- | sort >ids
[ -z "$(uniq -d ids)" ] || fail "an id is repeated"
grep -oE "(href=['\"]|url\()[^'\")]+" $PAGE | sed -E "s/^(href=.|url\()#?//" | sort -u >targets
has targets gpPt
[ -z "$(comm -13 ids targets)" ] || fail "a reference leaves the page"
counts 0 "//*[local-name() = 'script' or local-name() = 'link' or @src]"
[ "$(ls kernproof-out)" = report.html ] || fail "the folder holds more than the page"

synthetic 'standard | .environment |= (.backend = "emu" | del(.gpu, .limits))
           | .results |= map(del(.time)) | .complete = false' >emu.json
exits 0 kernproof report emu.json
shows "//div[contains(@class, 'banner')][contains(., 'nothing was timed')][contains(., 'incomplete')]"
lacks $PAGE µs
counts 2 //figure

synthetic 'file([])' >empty.json
exits 0 kernproof report empty.json
shows "//h2[contains(., 'Nothing was checked')]"

# Figures at the ends of their range, null ones and members of the wrong type cost no plot.
synthetic 'standard | .results |= (map(audited)
           | .[0].time += {median_us: 1e300, low_us: -1, high_us: null, share: 1e-320, gb_s: "x"}
           | .[1].time += {median_us: 1e-90, floor_us: 0, share: -3} | .[2].error.total_rel_l2 = 1e90
           | .[3].error = [] | .[4].params.degree = 1e99 | .[5].audit = {ulps: ["x", -1], map: 3}
           | .[6].audit.map = {width: 1, height: 1, values: [null]} | .[7].audit.by_input = [{}, 1]
           | .[8].params.dtype = {} | .[9].knobs = [1] | .[10].time.share = 1e40)
           | .environment.mode = "audit" | .operations.beta = 1' >odd.json
exits 0 kernproof report odd.json
lacks stderr gnuplot
counts 2 "$(plot 'Time per variant')"
counts 0 "//text()[contains(., 'nan') or contains(., 'inf')]"

exits 0 kernproof report run.json --op 'b*,gamma' -o beta
counts 1 "$(plot 'Time per variant')" beta/report.html

# Bad input leaves the earlier page as it was.
cp $PAGE before.html
head -c 500 run.json >cut.json
refused 'cut.json is not valid JSON' report run.json cut.json
refused 'cannot read absent.json' report absent.json
refused 'matches --op gamma' report run.json --op gamma
refused 'cannot write' report run.json -o run.json/page
refused 'would replace a results file' report run.json --tables ./run.json
holds .complete run.json
refused 'too few arguments' report
cmp $PAGE before.html

exits 0 kernproof report --help
has stdout 'kernproof report nightly/'
