#!/usr/bin/env bash
# The page of an audit: the dtypes side by side, and its plots.
# shellcheck source=tests/report/support.sh
. "$(dirname "$0")/support.sh"
needs_gnuplot

synthetic 'file([rows("alpha"; [4194304]) | select(.params.degree == 4) | .params.degree = (2, 3, 5)
                 | audited]) | .environment.mode = "audit"' >audit.json
exits 0 kernproof report audit.json
lacks stderr gnuplot
shows "(//table)[1]/thead/tr[th[2] = 'f32'][th[3] = 'f16'][th[4] = 'bf16']"
counts 3 "(//table)[1]//tr[td[2] = 'staged'][td[3] = 'pass 9.0e-8'][td[4] = '0'][td[6] = '95.3 µs']
          [td[7] = 'pass 4.5e-4'][td[8] = '17'][td[9] = '2,345'][td[11] = 'pass 3.0e-3']"
counts 18 "//tr[td = '6.5'][td = 'values[1]'][td = '0.5000001']"

counts 3 "$(plot 'Error in ulps')"
counts 3 "$(plot 'Error against the bound')"
# Three cases have 1000 f32 elements each within 2 ulps, and 500 within 4.
shows "$(plot 'Error in ulps, f32')[.//*[. = 'staged: 3000']][.//*[. = 'staged: 1500']]"
counts 1 "$(plot 'Error against degree')"
counts 6 "$(plot 'Error against the input')[.//*[. = '-2^10']]"
counts 18 "$(plot 'Error map')"
[ "$(ls)" = $'audit.json\nkernproof-out\nstderr\nstdout' ] || fail "gnuplot left files behind"

# A run of the same GPU is kept apart, as its rows are not an audit's.
synthetic standard >run.json
exits 0 kernproof report run.json audit.json
counts 2 "//div[contains(@class, 'banner')]"
counts 0 "//h2[contains(., 'History') or contains(., 'side by side')]"
