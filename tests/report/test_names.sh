#!/usr/bin/env bash
# Names from plugins and files stay text: in the page, in its plots and in Markdown.
# shellcheck source=tests/report/support.sh
. "$(dirname "$0")/support.sh"
needs_gnuplot

# This gnuplot keeps what it is given.
mkdir bin
printf '#!/bin/sh\ntee -a "%s" | "%s" "$@"\n' "$PWD/scripts.gp" "$(type -P gnuplot)" >bin/gnuplot
chmod +x bin/gnuplot
PATH=$PWD/bin:$PATH

# shellcheck disable=SC2016
name='MARK`touch ran`"'\''<script>&amp;</svg>@x_1^{/Symbol a}\%s%n[0]|é id="x"'
name+=$'\nEND\nsystem "touch ran"\n\e[31m'

# The name is appended to every string that is not a word of the format.
# shellcheck disable=SC2016
named='def word: IN("kernproof-results", "pass", "fail", "skip", "known_defect", "size", "option",
                    "audit", "cuda");
       walk(if type == "string" and (word | not) then . + $name else . end)
       | .results[].params[$name] = $name | .results[].inputs = {($name): {name: $name}}
       | .environment += {notes: [$name], plugins: [{name: $name, digest: $name}]}'
for i in 0 1 2 3; do
    synthetic "standard | at_commit($i) | .results |= map(slower(1 + ($i / 2 | floor))) | $named" \
        --arg name "$name" | LC_ALL=C sed 's/é/&\xff/g' >run$i.json
done
synthetic "standard | .environment.gpu = \"Other\" | $named" --arg name "$name" |
    LC_ALL=C sed 's/é/&\xff/g' >other.json
synthetic "standard | .environment.mode = \"audit\" | .results |= map(audited) | $named" \
    --arg name "$name" >audit.json

exits 0 kernproof report ./*.json -o kernproof-out --tables tables.md --headline-plot plot.svg
lacks stderr gnuplot
[ ! -e ran ] || fail "a name was run"
has scripts.gp 'set terminal svg'
lacks scripts.gp MARK
counts 0 "//*[local-name() = 'script']"
lacks kernproof-out/report.html $'\e'

# What a reader sees is the name itself.
seen='<script>&amp;</svg>@x_1^{/Symbol a}\%s%n[0]|é'
for place in '//h2' '//td' '//@title' '//pre' '//p[@class = "key"]' "//*[local-name() = 'text']" \
    "//*[local-name() = 'title']" "//tr[@class = 'step']"; do
    shows "${place}[contains(., '$seen')]"
done
shows "//*[local-name() = 'text'][contains(., '$seen')]" plot.svg
has tables.md MARK
lacks tables.md '<script>'
lacks tables.md '`touch'
