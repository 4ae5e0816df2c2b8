#!/usr/bin/env bash
# The order of the folders: each includes only itself and those that its line names.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

# A line names only earlier folders, so there is no cycle. A name that ends in + brings all that
# folder's own. What reads a results file comes before what makes one, and so knows nothing of it.
declare -A allowed
while read -r folder uses; do
    allowed[$folder]=$folder
    for used in $uses; do
        [ -n "${allowed[${used%+}]:-}" ] || fail "$folder names $used, which does not come before it"
        [[ $used == *+ ]] && allowed[$folder]+=" ${allowed[${used%+}]}" || allowed[$folder]+=" $used"
    done
done <<'END'
kernproof
kernels           kernproof
reference         kernels+
variants          kernels+
core              kernproof
harness/support   core+
harness/costs     harness/support+
harness/results   harness/costs+
harness/format    harness/results+
harness/plot      harness/format+
harness/summary   harness/plot+
harness/terminal  harness/summary+
harness/report    harness/summary+
harness/figures   harness/summary+
harness/pick      harness/format+
harness/compare   harness/format+
harness/export    harness/compare+
harness/backend   harness/costs+
harness/catalog   harness/backend+
harness/plugin    harness/catalog+
harness/tensors   harness/catalog+
harness/check     harness/tensors+ harness/results
harness/timing    harness/check+
harness/audit     harness/timing+
harness/run       harness/audit+ harness/plugin harness/terminal
harness/cli       harness/run+ harness/export+ harness/pick harness/report harness/figures
library           harness/backend+ harness/pick harness/results
library/benchmarks library+ harness/tensors
python            harness/cli+ library
END

folder_of() { [[ $1 =~ ^(harness/[^/]+|library/benchmarks|[^/]+) ]] && folder=${BASH_REMATCH[1]}; }

(cd "$SOURCE" && grep -rE --include='*.[ch]' --include='*.cu' '^\s*#\s*include "' \
    include kernels reference variants core harness library python) | sed -E 's/:[^"]*"([^"]*)".*/ \1/' >includes
has includes harness/cli/main.c
while read -r file header; do
    folder_of "$header" && used=$folder
    folder_of "${file#include/}"
    [[ " ${allowed[$folder]:-} " == *" $used "* ]] || fail "$file may not include $header"
    [[ $header != *../* ]] || fail "$file includes $header by a relative path"
    # What lies in a variant's own folder is its own.
    [[ $header != variants/*/*/* || $header == variants/*/common/* || ${header%/*} == "${file%/*}" ]] ||
        fail "$file includes $header: move it to common/"
done <includes

# What an operation is, and what is right, hold no algorithm for a GPU.
if grep -rnE '__global__|__shared__|kernproof/device' "$SOURCE/kernels" "$SOURCE/reference"; then
    fail "device code belongs in variants/"
fi
