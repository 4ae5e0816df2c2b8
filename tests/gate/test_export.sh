#!/usr/bin/env bash
# Markdown, JUnit, CSV and Google Benchmark's JSON, from export and from compare.
# shellcheck source=tests/support/cli.sh
source "$(dirname "$0")/../support/cli.sh"
# shellcheck source=tests/gate/synthetic.sh
source "$SOURCE/tests/gate/synthetic.sh"

all=(--markdown out.md --junit out.xml --csv out.csv --benchmark out.json)
xml_is() { [ "$(xmllint --xpath "$1" out.xml)" = "$2" ] || fail "$1 is not $2"; }

well_formed() {
    xmllint --noout out.xml
    xml_is 'count(//testcase) = //testsuite/@tests and count(//failure) = //testsuite/@failures
            and count(//skipped) = //testsuite/@skipped' true
    [ -z "$(grep -o '" name="[^"]*"' out.xml | sort | uniq -d)" ] || fail "a test's name repeats"
    holds '(.context.caches | type == "array") and (.benchmarks | length == (unique_by(.name) | length)
           and all(.real_time > 0 and .cpu_time > 0 and .time_unit == "us"))' out.json
    [ "$(sed 's/"[^"]*"//g; s/[^,]//g' out.csv | sort -u | wc -l)" = 1 ] || fail "ragged CSV"
    [ "$(grep '^|' out.md | tr -cd '|\n' | sort -u)" = '|||||||' ] || fail "a ragged table"
    cat out.md out.xml out.csv out.json stdout | iconv -f UTF-8 -t UTF-8 >everything
    ! grep -Eiw 'nan|inf|null' everything || fail "a figure is not finite"
    lacks everything $'\e'
}

synthetic base.json
synthetic new.json 'first(flat(110)) | .results[1] |= (.verdict = "fail" | .reason = "wrong" |
    .error.worst = null | .error.total_rel_l2 = null | .failure.replay = "kernproof check --op sum" |
    del(.time)) | .results += [row("tma"; 1000) | .verdict = "skip" | del(.time, .error)]'

exits 0 kernproof export new.json "${all[@]}"
well_formed
has out.md "4 rows: 2 pass, 1 fail, 1 skip"
xml_is 'string(//testcase[failure]/@name)' sum/naive/big/n=1000/dtype=f32
has out.xml "kernproof check --op sum"
has out.csv "sum/warp/big/n=1000/dtype=f32,sum,warp,big,n=1000 dtype=f32,cold,pass,110,"
holds '[.benchmarks[].real_time] == [110, 100]' out.json

exits 1 kernproof compare base.json new.json "${all[@]}"
well_formed
has out.md "2 regressions in 4 rows"
has out.md "| slower | \`sum/warp/big/n=1000/dtype=f32\` | 100.0 | 110.0 | +10.0% |"
xml_is 'count(//failure)' 2
has out.csv ",slower,1,10,pass,100,0.1,6e-08,pass,110,"

# A ratio that overflows.
synthetic tiny.json 'first(flat(1e-320))'
exits 1 kernproof compare tiny.json new.json "${all[@]}"
well_formed

# Names stay text, and names that differ stay different.
# shellcheck disable=SC2016
synthetic names.json '"<b>&\"|`[x](y) @all\n\u001b[2J" as $odd | .environment.gpu = "H100" |
    .environment.commit = $odd | .environment.notes = [$odd, "@all www.example.org"] |
    .results += [(row("=1+2", $odd, "a\n", "a\t", "BYTEé"; 1), (row("a/b"; 1) | .case = "c"),
                  (row("a"; 1) | .case = "b/c")) | .reason = $odd]'
LC_ALL=C sed -i 's/BYTE/\xff\xc0\x80\xed\xa0\x80/' names.json
for command in "export names.json" "compare base.json names.json"; do
    # shellcheck disable=SC2086
    exits 0 kernproof $command "${all[@]}"
    well_formed
    xml_is 'count(//testcase)' 10
    has out.xml "%FF%C0%80%ED%A0%80é"
    has out.csv ",\"'=1+2\","
    lacks out.md "<b>"
    lacks out.md "[x]"
    has out.md "@all www.example.org\`"
done

synthetic cut.json '.complete = false'
exits 0 kernproof export cut.json "${all[@]}"
well_formed
has out.md interrupted
xml_is 'count(//failure)' 1

refused "name a format" export base.json
refused "would replace a results file" export base.json --csv base.json
refused "would replace another output" export base.json --csv same --junit same
refused "cannot write" export base.json --csv absent/out.csv

# Ten thousand rows: every one is in the CSV and the XML, and the summary still fits a comment.
synthetic base.json '.results = [row("warp"; range(10000))]'
synthetic new.json '.results = [row("warp"; range(10000)) | flat(90 + .params.n % 2 * 20)]'
exits 1 kernproof compare base.json new.json "${all[@]}"
has stdout "5000 slower, 5000 faster"
xml_is 'count(//testcase)' 10000
[ "$(wc -l <out.csv)" = 10001 ] || fail "the CSV lacks rows"
[ "$(wc -c <out.md)" -lt 65536 ] || fail "the summary is too long for a comment"
has out.md "more rows are left out"
exits 0 kernproof merge base.json new.json -o merged.json
has stderr "10000 rows"
