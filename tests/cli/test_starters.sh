#!/usr/bin/env bash
# kernproof new variant gives a kernel to edit, for every built-in operation.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

kernproof list --json >list.json
mapfile -t ops < <(jq -r '.operations[].name' list.json)

# is_one_kernel FILE OP: it defines a kernel, and registers one variant, of that operation.
is_one_kernel() {
    grep -q '^__global__ ' "$1" || fail "$2's starter has no __global__"
    [ "$(grep -c KP_VARIANT "$1")" = 1 ] || fail "$2's starter does not have one KP_VARIANT"
    grep -q "^KP_VARIANT($2," "$1" || fail "$2's starter registers another operation"
}

for op in "${ops[@]}"; do
    exits 0 kernproof new variant "$op" mine
    is_one_kernel mine.cu "$op"
    # A plugin is compiled without the sanitizers. families.check runs these kernels with them.
    if ! sanitized; then
        exits 0 kernproof run --backend emu --plugin mine.cu --op "$op" --variant mine
        row mine '(.verdict == "pass" or .verdict == "skip") and (.baseline | not)'
        holds 'any(.results[]; .verdict == "pass")'
    fi
    rm mine.cu

    exits 0 kernproof new variant "$op" "my_$op" --empty
    is_one_kernel "my_$op.cu" "$op"
    [ "$(wc -l <"my_$op.cu")" -le 50 ] || fail "$op's skeleton has over 50 lines"
    while read -r tensor shape; do
        grep -F "*$tensor = " "my_$op.cu" >line || fail "$op's skeleton lacks $tensor"
        has line "${shape:?$op does not describe $tensor}"
    done < <(jq -r ".operations[] | select(.name == \"$op\").tensors[] | .name + \" \" + .help" list.json)
done

# A tensor with a type of its own is not cast to that of the others.
[ ! -e my_quantize.cu ] || has my_quantize.cu "values = args.values; /* out, args.out_dtype"

# The skeletons compile, here as one plugin. They run, and fail, as they write nothing.
cat my_*.cu >skeletons.cu
exits 1 kernproof run --backend emu --plugin skeletons.cu --variant 'my_*'
holds "[.results[] | select(.verdict == \"fail\").op] | unique | length == ${#ops[@]}"

refused "--empty" new operation mine --empty
