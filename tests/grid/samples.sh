# Compares the reference and every variant with the results in CP2K's sample .task files, which this
# reads for itself. Sourced after support/cli.sh.
# shellcheck shell=bash

# numbers FILE.npy: one line for each run of equal values: its byte offset and the value.
numbers() {
    od -A d -t f8 -w8 -j $((10 + $(od -A n -t u2 -j 8 -N 2 "$1"))) "$1"
}

# agrees TASK ARRAY TOLERANCE FILE.npy...: the files, end to end, hold the task's grid, hab or forces
# (with the virial). Each value is within the tolerance of max(1, |wanted|), as CP2K asks, and the
# greatest error is under 1e-11 of the greatest value.
agrees() {
    local task=$1 array=$2 tolerance=$3 file
    for file in "${@:4}"; do numbers "$file" && echo end; done |
        awk -v array="$array" -v tolerance="$tolerance" '
        function abs(x) { return x < 0 ? -x : x }
        function take(got,    wanted, error) {
            wanted = at in want ? want[at] : 0
            error = abs(got - wanted)
            if (got !~ /^-?[0-9]/ || error >= tolerance * (abs(wanted) > 1 ? abs(wanted) : 1))
                wrong = wrong ? wrong : sprintf("element %d is %s, not %.17g", at, got, wanted)
            if (error > worst) worst = error
            if (abs(wanted) > largest) largest = abs(wanted)
            at++
        }
        BEGIN { at = count = 0 }
        NR == FNR {
            if ($1 == "npts_local" && array == "grid") { n0 = $2; n1 = $3; count = $2 * $3 * $4 }
            if ($1 == "grid" && array == "grid") want[$2 + n0 * ($3 + n1 * $4)] = $5
            if ($1 == "hab" && array == "hab") want[count++] = $4
            if ($1 ~ /^(force_.|virial)$/ && array == "forces")
                for (i = NF - 2; i <= NF; i++) want[count++] = $i
            next
        }
        $1 == "*" { next }
        $1 == "end" { last = ""; next }
        {
            for (offset += 8; last != "" && offset < $1 + 0; offset += 8) take(last)
            offset = $1 + 0
            if (NF == 2) take(last = $2)
        }
        END {
            if (at != count) wrong = sprintf("%d elements, not %d", at, count)
            if (!wrong && !(worst < 1e-11 * largest)) wrong = sprintf("off by %g of %g", worst, largest)
            if (wrong) { print array ": " wrong > "/dev/stderr"; exit 1 }
        }' "$task" -
}

variants_of() {
    kernproof list "$1" --json | jq -r '"reference", ([.operations[0].variants[].name] | unique[])'
}

# takes VARIANT TASK FORCES: all do, but `sorted` takes only the density of s, p and d shells on whole grids.
takes() {
    [ "$1" != sorted ] || [[ $3 == 0 && $2 =~ (general_density|general_overflow|l0000|l0122|l2200)\.task$ ]]
}

# check_samples FOLDER BACKEND
check_samples() {
    local tasks=("$1"/*.task) task variant forces outputs
    [ "${#tasks[@]}" = 12 ] || fail "$1 does not hold the twelve sample tasks"
    for variant in $(variants_of collocate); do
        for task in "${tasks[@]}"; do
            takes "$variant" "$task" 0 || continue
            exits 0 kernproof eval collocate --variant "$variant" --backend "$2" --in "tasks=$task" \
                --out grid=grid.npy
            agrees "$task" grid 1e-12 grid.npy || fail "collocate/$variant on $task"
        done
    done
    for variant in $(variants_of integrate); do
        for task in "${tasks[@]}"; do
            for forces in 0 1; do
                takes "$variant" "$task" $forces || continue 2
                outputs=(--out hab=hab.npy)
                [ $forces = 0 ] || outputs+=(--out forces=forces.npy --out virial=virial.npy)
                exits 0 kernproof eval integrate --variant "$variant" --backend "$2" \
                    --in "tasks=$task" --set forces=$forces "${outputs[@]}"
                agrees "$task" hab 1e-12 hab.npy || fail "integrate/$variant on $task"
            done
            agrees "$task" forces 1e-8 forces.npy virial.npy || fail "integrate/$variant on $task"
        done
    done
    ! agrees "${tasks[0]}" forces 1e-8 forces.npy virial.npy 2>/dev/null ||
        fail "one task's forces passed for another's"
}

SAMPLES=$(sed -n 's/^KP_CP2K_TASKS:[A-Z]*=//p' "$BUILD/CMakeCache.txt")
[ -n "$SAMPLES" ] || skip "configure with -DKP_CP2K_TASKS=FOLDER, which holds CP2K's sample tasks"
