#!/usr/bin/env bash
# A gnuplot that is missing or broken costs the plots, and nothing else.
# shellcheck source=tests/report/support.sh
. "$(dirname "$0")/support.sh"

synthetic standard >run.json
mkdir bin

has_tables_and_advice() {
    exits 0 env PATH="$PWD/bin" "$BUILD/kernproof" report run.json
    has stderr "$1"
    has stderr gnuplot-nox
    shows "//p[@class = 'notice'][contains(., '$1')][contains(., 'gnuplot-nox')]"
    counts 0 //figure
    counts 18 "(//details//table)[1]/tbody/tr[td/b = 'staged']"
}

has_tables_and_advice 'gnuplot was not found'

printf '#!/bin/sh\necho "no <svg> terminal" >&2\nexit 1\n' >bin/gnuplot
chmod +x bin/gnuplot
has_tables_and_advice 'gnuplot failed (no <svg> terminal)'

# One picture, where ten were asked for.
printf '#!/bin/sh\necho "<svg></svg>"\n' >bin/gnuplot
has_tables_and_advice 'gnuplot failed'

# A picture that was asked for by name is another matter.
rm bin/gnuplot
exits 3 env PATH="$PWD/bin" "$BUILD/kernproof" report run.json --headline-plot headline.svg
has stderr gnuplot-nox
[ ! -e headline.svg ] || fail "a picture was written"
