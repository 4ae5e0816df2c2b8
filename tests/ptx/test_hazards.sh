#!/usr/bin/env bash
# Both sides of each way to order accesses: see hazards.cu.
# shellcheck source=tests/ptx/support.sh
. "$(dirname "$0")/support.sh"

file=$SOURCE/tests/ptx/hazards.cu
scenarios 1 hazards.cu --backend ptx
sed -nE 's/^(HOST_)?PAIR\((\w+), "([^"]*)".*/\2 \3/p' "$file" >pairs
[ "$(wc -l <pairs)" -gt 30 ] || fail "the pairs were not found"
while read -r name words; do
    row "${name}_right" '.verdict == "pass" and (has("note") | not)'
    row "${name}_wrong" .hazard
    fails "${name}_wrong" "$words"
    lines=$(grep -nE "//.* $name( |$)" "$file" | cut -d: -f1)
    for line in $lines; do
        row "${name}_wrong" ".reason | test(\"hazards.cu:$line\\\\b\")"
    done
done <pairs

fails crowded "a cooperative grid of 4000 blocks"
row read_after_write_wrong '.reason | test("thread 32 of block 0 .* and thread 0 of block 0 ")'
sed -nE 's/^NOTED\((\w+), "([^"]*)".*/\1 \2/p' "$file" >notes
[ -s notes ] || fail "the notes were not found"
while read -r name words; do
    row "${name}_noted" ".verdict == \"pass\" and (.note | contains(\"$words\"))"
    lines=$(grep -nE "//.* $name( |$)" "$file" | cut -d: -f1)
    for line in $lines; do
        row "${name}_noted" ".note | test(\"hazards.cu:$line\\\\b\")"
    done
done <notes
has stdout "note: scenario/same_value_noted"
