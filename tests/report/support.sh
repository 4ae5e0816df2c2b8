# Sourced by the reports' tests, in place of support/cli.sh.
# shellcheck shell=bash source=tests/support/cli.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/cli.sh"

# synthetic FILTER [JQ OPTION]...: prints results that a filter makes from synthetic.jq.
synthetic() { jq -nc -L "$SOURCE/tests/report" "${@:2}" "include \"synthetic\"; $1"; }

# found XPATH [PAGE]: prints what the expression gives. The page must be well-formed XML.
found() { xmllint --huge --xpath "$1" "${2:-kernproof-out/report.html}"; }

# counts NUMBER XPATH [PAGE], shows XPATH [PAGE]
counts() {
    local count
    count=$(found "count($2)" "${@:3}")
    [ "$count" = "$1" ] || fail "$count, not $1, of $2"
}
shows() { [ "$(found "boolean($1)" "${@:2}")" = true ] || fail "the page lacks $1"; }

# plot TITLE: the path to the figures that have a picture and whose title holds the text.
plot() { echo "//figure[contains(figcaption/b, '$1')][div/*[local-name() = 'svg']]"; }

needs_gnuplot() { type -P gnuplot >/dev/null || skip "gnuplot is not installed"; }
