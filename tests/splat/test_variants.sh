#!/usr/bin/env bash
# The splatting variants on the emulator, and what the check makes of wrong ones.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
# shellcheck source=tests/support/built_in.sh
. "$SOURCE/tests/support/built_in.sh"
check() { exits "$1" kernproof check --backend emu "${@:2}"; }
tuned_pass() {
    for variant in warp tiled patches; do
        row $variant '.verdict == "pass"'
    done
    row pyramid '.verdict == (if [.params.width, .params.height] | min < 16 then "skip" else "pass" end)'
}

check_operations 'splat_*'
tuned_pass

# Each defect of the source shows where it should, and nowhere on ordinary input.
shows() {
    holds "any(.results[]; .op == \"$1\" and .case == \"$2\" and .defect == \"$3\" and .verdict == \"known_defect\")"
}
for op in splat_forward splat_backward; do
    shows $op thin_image one_pixel_axis
    shows $op invalid invalid_gaussian
    shows $op extremes extreme_sigma
    shows $op knife_edge extreme_rho
done
shows splat_backward window ignores_dmax
row naive '.case != "small" or .verdict == (if .params.dtype == "f32" then "pass" else "skip" end)'
row naive '.op != "splat_backward" or .params.channels == 3 or .verdict == "skip"'
row tiled '.case != "small" or .params.dtype != "f32" or .error.sharpness < 1e-4'

# Near |rho| = 1 the bound must admit the expanded quadratic form, which cancels. A sum of squares
# does not, and is held to more.
for variant in tiled patches pyramid; do
    row $variant '.op != "splat_forward" or (.case | IN("tilted", "corner") | not) or .error.rel_l2 < 1e-5'
done
for variant in warp tiled patches pyramid; do
    row $variant '.case != "corner" or .error.rel_l2 < 5e-3'
done

# These seeds hold a tilted Gaussian of a vanishing sy, whose sx keeps it from its tile's edge.
for seed in 4 13; do
    check 0 --op 'splat_*' --variant tiled,patches --case extremes --seed $seed
done

# A copy of the tiled kernels that cuts at 4 sigma fails in every dtype.
check 1 --plugin "$PLUGINS/splat_four_sigma.so" --op 'splat_*' --variant four_sigma --case small
row four_sigma '.verdict == "fail" and .error.worst > 1'
holds '.results | length == 6'

# Random shapes and parameters.
RANDOM=1
pick() { picked=${*:RANDOM % $# + 1:1}; }
for seed in {1..24}; do
    options=(--set "n=$((RANDOM % 4 ? RANDOM % 70 : 300 + RANDOM % 400))" --set "width=$((RANDOM % 70 + 1))"
        --set "height=$((RANDOM % 24 + 1))" --set "channels=$((RANDOM % 2 ? 3 : RANDOM % 16 + 1))")
    for choices in 'dtype f32 f32 f16 bf16' 'dmax 100 100 0.05 0.3 1' 'sigma_min 1e-3 0.2 1' \
        'sigma_max 1 5 60' 'rho_max 0 0.8 0.99' 'shapes random diagonal invalid' \
        'centres uniform uniform cluster pixels outside'; do
        # shellcheck disable=SC2086
        pick ${choices#* }
        options+=(--set "${choices%% *}=$picked")
    done
    check 0 --op 'splat_*' --case odd_image --seed "$seed" "${options[@]}"
    tuned_pass
done

# Other knob settings, on a scene with crowded tiles.
crowded=(--op 'splat_*' --case odd_image --set n=600 --set sigma_max=2)
for knob in warps={2,8} jobs=16; do
    check 0 "${crowded[@]}" --variant tiled --knob "$knob"
done
for knob in lanes=16 row_lanes=8 teams=32768; do
    check 0 "${crowded[@]}" --variant warp --knob "$knob"
done

# The workspace does not depend on the size of the Gaussians, and grows no faster than the scene.
workspace() {
    check 0 --op splat_backward --variant tiled --case few --set "n=$1" --set "width=$2" --set "sigma_max=$3"
    jq '.results[0].workspace_bytes' kernproof-out/results.json
}
[ "$(workspace 20 40 1)" = "$(workspace 20 40 1000)" ] || fail "the workspace depends on sigma"
[ "$(workspace 200 400 1)" -le $((10 * $(workspace 20 40 1))) ] || fail "the workspace grows too fast"
