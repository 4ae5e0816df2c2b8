#!/usr/bin/env bash
# Every built-in variant under compute-sanitizer's four tools. TOOLS and OPS may name fewer.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

needs_gpu
command -v compute-sanitizer >/dev/null || skip "compute-sanitizer was not found"

# --profile launches each row once, in the process that the tool started.
under() {
    compute-sanitizer --tool "$1" --error-exitcode 9 kernproof run --profile --backend cuda "${@:2}"
}
clean() {
    under "$@" --op "${OPS:-*}" >stdout 2>stderr || {
        grep -m 60 '^=====' stdout >&2 || true
        fail "not clean under $*"
    }
    echo "$*: $(grep ' rows on ' stdout) $(grep SUMMARY stdout)"
}

# The control: the harness does not blind the tool.
under memcheck --plugin "$PLUGINS/wrong_values.so" --op dot --variant past_end >stdout 2>stderr || true
has stdout "Invalid __global__ write"

# Every variant in every dtype; a long chain of launches; and for overruns, the sizes around its tile and odd pointers.
for tool in ${TOOLS:-memcheck racecheck initcheck synccheck}; do
    clean "$tool" --suite smoke
    [ "${OPS:-}" ] || OPS='permuto_*' clean "$tool" --case many_levels --set dtype=f16
    [ "$tool" != memcheck ] || clean "$tool" --case tiles,misaligned
done
