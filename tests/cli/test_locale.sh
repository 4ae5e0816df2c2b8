#!/usr/bin/env bash
# A locale with a decimal comma changes nothing that is read or written.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

printf '%s\n' LC_NUMERIC 'decimal_point ","' 'thousands_sep "."' 'grouping 3' 'END LC_NUMERIC' >comma.def
mkdir locales
localedef -c -i comma.def locales/comma 2>/dev/null || true # it warns of the other categories
comma() { env -u LC_ALL LOCPATH="$SCRATCH/locales" LANG=C LC_NUMERIC=comma "$@"; }
[ "$(comma printf %.1f 1)" = 1,0 ] || skip "localedef cannot make a locale here"

DOT=(run --backend emu --plugin "$PLUGINS/wrong_values.so" --op dot --variant "honest,gain" --set n=1.5e2 --timeout 90.5)
exits 1 env LC_ALL=C kernproof "${DOT[@]}" -o point
mv stdout table
exits 1 comma kernproof "${DOT[@]}" -o comma
row honest '.params.n == 150 and .error.worst > 0 and .error.worst < 1' comma/results.json
[ "$(jq .results point/results.json)" = "$(jq .results comma/results.json)" ] || fail "the rows differ"
[ "$(grep -E 'honest|gain' table)" = "$(grep -E 'honest|gain' stdout)" ] || fail "the tables differ"

exits 0 comma "$BUILD/tests/library.dispatch"

TIMED=$SOURCE/tests/fuzz/seeds/results/timed.json
exits 0 env LC_ALL=C kernproof report "$TIMED" -o point
exits 0 comma kernproof report "$TIMED" -o comma
cmp -s point/report.html comma/report.html || fail "the reports differ"
