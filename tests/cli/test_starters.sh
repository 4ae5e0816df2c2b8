#!/usr/bin/env bash
# kernproof new variant, for every built-in operation.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

# Operations that start from the same file need it built only once.
declare -A built
for op in $(kernproof list --json | jq -r '.operations[].name'); do
    exits 0 kernproof new variant "$op" mine
    key=$(sed '1,/^ \*\/$/d' mine.cu | cksum | cut -d' ' -f1)
    built[$key]+=$op,
    mv mine.cu "$key.cu"
done
for key in "${!built[@]}"; do
    exits 0 kernproof run --backend emu --plugin "$key.cu" --op "${built[$key]}" --variant mine
    holds "[.results[] | select(.verdict == \"pass\").op] | unique | length == $(tr -cd , <<<"${built[$key]}" | wc -c)"
done
