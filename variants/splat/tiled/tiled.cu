/* splat/tiled: a warp takes an 8 x 8 tile, and meets only the Gaussians whose ellipse touches it.
 * Idea:     a sum has no order, so nothing is sorted by depth and no (tile, Gaussian) list is
 *           built. Gaussians are binned once each, by size and place (bins.h), and a warp culls
 *           the bins near its tile (tiles.h). Crowded tiles are shared among warps. The two passes
 *           are in forward.h and backward.h.
 * Accepts:  any image, 1 to 16 channels, up to 2^30 Gaussians, and pointers of any alignment.
 * Rounding: the exponent is a sum of two squares, stepped along the tile's rows. Atomics decide
 *           the order of the sums, so reruns differ in their last bits.
 * Weakness: a Gaussian much smaller than a tile still costs 64 pairs. A long thin one is binned by
 *           its length, and is tested by many tiles that it misses. Every four channels are a pass.
 */
#include "variants/splat/common/pass.h"
#include "variants/splat/tiled/backward.h"
#include "variants/splat/tiled/forward.h"

KP_VARIANT(splat_forward, .name = "tiled",
           .summary = "a warp draws the Gaussians that touch a tile", .improves_on = "per_gaussian",
           .knobs = tiled_knobs, .refuses = bins_refuse, .workspace = pass_workspace<tiled_forward>,
           .launch = launch_pass<tiled_forward>);
KP_VARIANT(splat_backward, .name = "tiled",
           .summary = "a lane sums one Gaussian over a shared tile", .improves_on = "warp",
           .knobs = tiled_knobs, .refuses = bins_refuse,
           .workspace = pass_workspace<tiled_backward>, .launch = launch_pass<tiled_backward>);
