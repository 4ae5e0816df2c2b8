# Sourced by the picker's tests, in place of support/cli.sh.
# shellcheck shell=bash source=tests/support/cli.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/cli.sh"

# rows ROWS [FILE] [GPU]: writes a results file from a jq list of rows; see rows.jq.
rows() {
    jq -n -L "$SOURCE/tests/pick" --arg gpu "${3:-Big}" "include \"rows\"; [$1] | results(\$gpu)" \
        >"${2:-rows.json}"
}

# picks VARIANTS [OPTION]...: these are picked from rows.json, in this order.
picks() {
    exits 0 kernproof pick rows.json -o picks.json "${@:2}"
    holds "[.picks[].variant] | join(\" \") == \"$1\"" picks.json
}
