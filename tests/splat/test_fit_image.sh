#!/usr/bin/env bash
# fit_image learns a small picture on the emulator, and its scene goes back in through --in.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
picture=$SOURCE/tests/splat/hills.png
psnr() { awk '/^PSNR/ { print int($2) }' stdout; }

exits 0 fit_image "$picture" --backend emu --steps 0 -o start
[ "$(psnr)" -lt 18 ] || fail "the first guess is too good to test anything"
exits 0 fit_image "$picture" --backend emu --steps 100 -o 'my scene'
[ "$(psnr)" -ge 27 ] || fail "the fit is poor"
has stdout "140 Gaussians on 40 x 28 pixels"
has stderr "[1/100] PSNR"

exits 0 fit_image 'my scene/fitted.png' --backend emu --steps 0 --gaussians 7 -o again
has stdout "7 Gaussians on 40 x 28 pixels"

scene=(--in 'sigmas=my scene/sigmas.npy' --in 'coords=my scene/coords.npy' --in 'colors=my scene/colors.npy')
exits 0 kernproof run --backend emu --op splat_forward "${scene[@]}" --set width=40 --set height=28
row tiled '.verdict == "pass" and .params.n == 140 and .inputs.sigmas.name == "sigmas.npy"'
exits 0 kernproof run --backend emu --op splat_backward "${scene[@]}" --in 'grad_image=my scene/grad_image.npy'
row tiled '.verdict == "pass" and .params.width == 40 and .params.height == 28'
row warp '.verdict == "pass"'

# Bad input is named, and earlier results stay.
cp 'my scene/fitted.png' kept.png
head -c 200 "$picture" >cut.png
echo words >words.png
for file in missing.png cut.png words.png; do
    exits 2 fit_image $file -o 'my scene'
    has stderr "fit_image: cannot read $file"
done
cmp kept.png 'my scene/fitted.png'
exits 2 fit_image "$picture" --gaussians 0
exits 2 fit_image "$picture" -o kept.png/below
exits 2 fit_image
has stderr "Usage: fit_image PICTURE.png"
