#!/usr/bin/env bash
# The page of 10,000 rows has them all, and opens with few enough to lay out quickly.
# shellcheck source=tests/report/support.sh
. "$(dirname "$0")/support.sh"
needs_gnuplot

# shellcheck disable=SC2016
synthetic 'file([range(140) as $op | rows("op\($op)"; [range(6) | 65536 * (. + 1)])])' >large.json
holds '.results | length > 10000' large.json
exits 0 kernproof report large.json
counts 10080 "//section//tbody/tr[td = 'pass']"
counts 140 "//nav//a"
counts 11 //figure
shows "//p[contains(., 'plots are left out')]"

exits 0 kernproof report "$SOURCE"/results/h[12]00.json
[ "$(stat -c %s kernproof-out/report.html)" -le 3000000 ] || fail "the recorded GPUs' page is over 3 MB"
