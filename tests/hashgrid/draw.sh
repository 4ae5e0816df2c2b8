# Seeded random settings, for the tests of both encodings.
# shellcheck shell=bash

RANDOM=1

# draw 'NAME VALUE...'...: sets `options` to one value of each parameter, and a count of points.
draw() {
    local choices
    options=(--set "n=$((RANDOM % 4 ? RANDOM % 100 : 1000 + RANDOM % 500))")
    for choices in "$@" 'dtype f32 f32 f16 bf16' 'features 1 2 2 4 8' 'layout soa soa aos' \
        'points uniform rays faces outside clump'; do
        read -ra choices <<<"$choices"
        options+=(--set "${choices[0]}=${choices[1 + RANDOM % (${#choices[@]} - 1)]}")
    done
}

# Without gnuplot, as these reports are not looked at.
check() { exits 0 env PATH=/nonexistent "$BUILD/kernproof" check --backend emu "$@"; }
