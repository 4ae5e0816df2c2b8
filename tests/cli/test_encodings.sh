#!/usr/bin/env bash
# A results file as editors and Windows shells save it gives the same rows.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

jq '.results[0].variant = "été"' "$SOURCE/tests/fuzz/seeds/results/timed.json" >plain.json
exits 0 kernproof export plain.json --csv plain.csv
has plain.csv "été"

# Each takes the file on its standard input.
same() {
    cat >saved.json
    exits 0 kernproof export saved.json --csv saved.csv
    cmp -s plain.csv saved.csv || fail "the rows differ"
}
bad() {
    cat >saved.json
    refused "$1" export saved.json --csv saved.csv
}
marked() { printf '\357\273\277' && sed 's/$/\r/' plain.json; }

sed 's/$/\r/' plain.json | same
marked | same
marked | iconv -f UTF-8 -t UTF-16LE | same
marked | iconv -f UTF-8 -t UTF-16BE | same
{ cat plain.json && printf '\r\n\n \n'; } | same
jq 'to_entries | reverse | from_entries | .results[] |= (to_entries | reverse | from_entries)' plain.json | same

iconv -f UTF-8 -t UTF-16LE plain.json | bad "UTF-16 without a byte-order mark"
marked | iconv -f UTF-8 -t UTF-16LE | head -c -1 | bad "damaged UTF-16"
sed 's/"version": 1/"version": NaN/' plain.json | bad 'at line 3, at "NaN,"'
sed 's/"version": 1/"version": "1"/' plain.json | bad "a number without quotes"
printf '{"a": 1,\n}' | bad "wrong at line 2"
has stderr "no comma before a closing bracket"
printf '{"a": [1, ]}' | bad "wrong at line 1, at \"]}\""
echo | bad "it is empty"

# The limits. Brackets in a string do not nest.
perl -e 'print "[" x 1001, "]" x 1001' | bad "no nesting past 1000"
perl -e 'print q(["\"), "[" x 1001, q(" x])' | bad "the syntax is wrong"
truncate -s 513M vast.json
refused "larger than the limit of 512 MiB" export vast.json --csv saved.csv
