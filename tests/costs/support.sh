# shellcheck shell=bash
# For a test that sets `plugin`, and checks all its variants into the folder `all`.
# shellcheck source=tests/ptx/support.sh
. "$(dirname "${BASH_SOURCE[0]}")/../ptx/support.sh"

check() { exits "$1" kernproof check --backend ptx --plugin "${plugin:?}" --op twice "${@:2}"; }
at() { echo "${plugin##*/}:$(grep -n "// $1\$" "$plugin" | cut -d: -f1)"; }
counts() { row "$1" ".costs | $2" all/results.json; }

# becomes CODE FROM TO TEXT [OPTION]...: one variant is edited into another.
becomes() {
    for name in "$2" "$3"; do
        jq ".results |= map(select(.variant == \"$name\") | .variant = \"mine\")" all/results.json >"$name.json"
    done
    exits "$1" kernproof compare "$2.json" "$3.json" "${@:5}"
    has stdout "$4"
}
