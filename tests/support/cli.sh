# Sourced by every shell test, whose one argument is the build tree. The test then runs in an empty
# folder of its own, with `kernproof` on the PATH, and stops at the first command that fails.
# shellcheck shell=bash disable=SC2034

set -euo pipefail
SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=$(cd "$1" && pwd)
PLUGINS=$BUILD/plugins
PATH=$BUILD:$PATH
SCRATCH=$(mktemp -d)
export XDG_CACHE_HOME=$SCRATCH/cache
trap 'rm -rf "$SCRATCH"' EXIT
trap 'echo "FAILED at line $LINENO of $0" >&2' ERR
cd "$SCRATCH"

fail() {
    echo "FAILED at line ${BASH_LINENO[-2]} of $0: $*" >&2
    tail -n 40 stdout stderr >&2 2>/dev/null || true
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

# exits CODE COMMAND...: runs the command into the files stdout and stderr.
exits() {
    local wanted=$1 code=0
    shift
    "$@" >stdout 2>stderr || code=$?
    [ "$code" = "$wanted" ] || fail "exit code $code, not $wanted: $*"
}

# has FILE TEXT, lacks FILE TEXT
has() { grep -qF -- "$2" "$1" || fail "$1 lacks \"$2\""; }
lacks() { ! grep -qF -- "$2" "$1" || fail "$1 has \"$2\""; }

# refused TEXT ARGUMENTS...: kernproof exits 2, and its last word is one line that holds the text.
refused() {
    exits 2 kernproof "${@:2}"
    tail -n 1 stderr | grep -qF -- "$1" || fail "the message lacks \"$1\""
}

# holds FILTER [FILE]: a jq filter is true of the results.
holds() {
    local file=${2:-kernproof-out/results.json}
    jq -e "$1" "$file" >/dev/null || fail "not true of $file: $1"
}

# row VARIANT FILTER [FILE]: the variant has rows, and the filter is true of each.
row() { holds "[.results[] | select(.variant == \"$1\")] | length > 0 and all($2)" "${@:3}"; }

# fails VARIANT TEXT: every row of it fails, for a reason that holds the text.
fails() { row "$1" ".verdict == \"fail\" and (.reason | contains(\"$2\"))"; }

needs_gpu() {
    kernproof check --backend cuda --op tokens_encode --case small >/dev/null 2>stderr ||
        { [ $? = 3 ] && skip "$(tail -n 1 stderr)"; } || fail "the GPU does not work"
}

sanitized() { grep -qs '^KP_SANITIZE:BOOL=ON' "$BUILD/CMakeCache.txt"; }
