# Sourced after cli.sh: long runs of the built-in variants on emu, which several tests look at.
# Each is made once for a build of the program, by the first test that asks.
# shellcheck shell=bash

KEPT=$BUILD/tests/kept
mkdir -p "$KEPT"

# passes_once NAME ARGUMENTS...: kernproof exits 0, and $KEPT/NAME.json has its results.
passes_once() {
    flock 9
    [ ! "$KEPT/$1.json" -nt "$BUILD/kernproof" ] || return 0
    exits 0 kernproof "${@:2}" --backend emu -o "$1"
    cp "$1/results.json" "$KEPT/$1.new"
    mv "$KEPT/$1.new" "$KEPT/$1.json"
} 9>"$KEPT/$1.lock"

# Leaves the rows of the whole smoke suite in smoke.json.
run_smoke_suite() {
    passes_once smoke run
    cp "$KEPT/smoke.json" .
}

# check_operations PATTERN: those that match pass `check`, and their rows are where it leaves them.
check_operations() {
    local op files=() cases=()
    for op in $(kernproof list --json | jq -r '.operations[].name'); do
        # shellcheck disable=SC2053
        [[ $op == $1 ]] || continue
        # many_rows is about grids' limits, not memory, and would take the sanitizers minutes.
        ! sanitized || cases=(--suite smoke --case "$(kernproof list --json "$op" |
            jq -r '[.operations[0].cases[] | select(.uses | any(IN("smoke", "edge"))).name] | unique | join(",")')")
        passes_once "check-$op" check --op "$op" "${cases[@]}"
        files+=("$KEPT/check-$op.json")
    done
    [ ${#files[@]} -gt 0 ] || fail "no operation was checked"
    mkdir -p kernproof-out
    jq -s '{results: map(.results[])}' "${files[@]}" >kernproof-out/results.json
}
