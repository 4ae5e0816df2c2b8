#!/usr/bin/env bash
# Every built-in variant under compute-sanitizer's four tools. TOOLS may name fewer.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

needs_gpu
command -v compute-sanitizer >/dev/null || skip "compute-sanitizer was not found"

under() { compute-sanitizer --tool "$1" --target-processes all --error-exitcode 9 kernproof "${@:2}" --backend cuda --timeout 600; }

# The control: the sanitizer does see into the worker.
under memcheck run --plugin "$PLUGINS/wrong_values.so" --op dot --variant past_end >stdout 2>stderr || true
has stdout "Invalid __global__ write"

for tool in ${TOOLS:-memcheck racecheck initcheck synccheck}; do
    exits 0 under "$tool" check --suite smoke
    echo "$tool: $(grep ' rows on ' stdout) $(grep SUMMARY stdout)"
done
