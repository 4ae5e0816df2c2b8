/* splat/warp: a team of lanes shares one Gaussian's pixels, and reduces its sums with shuffles.
 * Idea:     in per_gaussian, a warp visits the whole box. Here lanes visit only its rows, and
 *           of each row the part inside the ellipse. Gaussians are binned first (bins.h), so that
 *           neighbouring teams read the same pixels, and the image's gradient is repacked to 16
 *           bytes a pixel. Where Gaussians are few, several teams take turns at the rows of each.
 * Accepts:  any image, 1 to 16 channels, up to 2^30 Gaussians, and pointers of any alignment.
 * Rounding: the exponent is a sum of two squares. Where a Gaussian is binned has no bearing on its
 *           sums, which are added in a fixed order, so reruns agree bit for bit.
 * Weakness: every pair loads its pixel. A few huge Gaussians among many small ones leave their
 *           teams working alone at the end.
 */
#include "variants/splat/common/moments.h"
#include "variants/splat/common/pass.h"

namespace
{

constexpr int BLOCK = 128;
constexpr int MAX_PARTS = 32;

enum { LANES_KNOB, ROW_LANES_KNOB, TEAMS_KNOB };
const kp_knob knobs[] = {
    KP_KNOB("lanes", 32, 16),               /* of a team */
    KP_KNOB("row_lanes", 4, 8),             /* that share a row */
    KP_KNOB("teams", 65536, 32768, 131072), /* that a small scene is spread over */
    KP_END,
};

using packed_pixel = kp_pack<float, 4>;

/* The image's gradient by group and pixel. */
template <int G>
struct packed_image {
    const void *grad_image;
    packed_pixel *pixels;
    int64_t count;

    /* Fused into the sort: packs one pixel. */
    __device__ void operator()(const splat_scene &scene, const splat_bins &, int64_t index) const
    {
        for (int group = 0; index < count && group < scene.groups; group++) {
            packed_pixel pixel = {};
            load_group<G>(scene, grad_image, index, group, pixel.at);
            kp_store(pixels[group * count + index].at, pixel);
        }
    }
};

/* The columns of the box at which t^2 is at most `room`. Where a huge sigma makes an end NaN, the
 * box's own end is used. */
template <int G>
__device__ int2 columns_of(const splat_scene &scene, const splat_record<G> &g, pixel_box box,
                           float t0, float room)
{
    const float per_t = __fdividef(1, g.t_by_x);
    const float middle = fmaf(g.x, scene.x.scale, scene.x.middle) - t0 * per_t;
    const float rounding = static_cast<float>(scene.x.size) * 0x1p-21F;
    const float half = fmaf(room * rsqrtf(room), per_t, rounding);
    return make_int2(__float2int_ru(fminf(fmaxf(middle - half, static_cast<float>(box.left)),
                                          KP_SPLAT_MAX_SIDE)),
                     __float2int_rd(fminf(middle + half, static_cast<float>(box.right))));
}

template <int G, int RowLanes>
__device__ void sum_row(const splat_scene &scene, const splat_record<G> &g, pixel_box box, int row,
                        const packed_pixel *pixels, moments<G> *sums)
{
    const float dy = scene.y.offset(g.y, row);
    const float v = g.v_by_y * dy;
    const float t0 = g.t_by_y * dy;
    const int2 columns = columns_of(scene, g, box, t0, fmaxf(scene.limit() - v * v, 0x1p-20F));
    const int first = columns.x + kp_lane() % RowLanes;
    const packed_pixel *pixel = pixels + int64_t{row} * scene.x.size + first;
    float from_middle = static_cast<float>(first) - scene.x.middle;
    const float last = static_cast<float>(columns.y) - scene.x.middle;
    row_moments along = {};
#pragma unroll 1
    for (; from_middle <= last; pixel += RowLanes) {
        const packed_pixel grad = kp_load<4>(pixel->at);
        const float t = fmaf(g.t_by_x, fmaf(-g.x, scene.x.scale, from_middle), t0);
        sums->add_pair(&along, kp_exp2(fmaf(-t, t, -v * v)), t, grad.at, g.color);
        from_middle += RowLanes;
    }
    sums->add_row(along, v);
}

template <int G, int Lanes, int RowLanes>
__global__ void __launch_bounds__(BLOCK) sum_gaussians(const __grid_constant__ splat_scene scene,
                                                       const __grid_constant__ splat_bins bins,
                                                       packed_image<G> image, moment_table<G> table)
{
    constexpr int ROWS = Lanes / RowLanes;
    kp_chain_release();
    kp_chain_wait();
    const auto team = static_cast<unsigned>(kp_thread_index() / Lanes);
    const auto slot = static_cast<int>(team / table.parts);
    const auto part = static_cast<int>(team % table.parts);
    const auto group = static_cast<int>(blockIdx.y);
    const bool placed = slot < bins.totals->placed;

    moments<G> sums = {};
    if (placed) {
        pixel_box box;
        splat_record<G> g;
        copy_wide(&box, &bins.boxes[slot]);
        copy_wide(&g, bins.records_of<G>(scene, group) + slot);
        const int first = box.top + part * ROWS + kp_lane() % Lanes / RowLanes;
        for (int row = first; row <= box.bottom; row += table.parts * ROWS)
            sum_row<G, RowLanes>(scene, g, box, row, image.pixels + group * image.count, &sums);
    }
#pragma unroll
    for (int i = 0; i < moments<G>::USED; i++)
        sums.at[i] = kp_warp_sum<Lanes>(sums.at[i]);
    if (placed && kp_lane() % Lanes == 0)
        copy_wide(table.row(scene, group, part) + slot, &sums);
}

/* A part needs some rows to be worth its reduction. */
int parts_for(const splat_scene &scene, int teams)
{
    int parts = 1;
    while (parts < MAX_PARTS && int64_t{2} * parts * scene.n <= teams && 16 * parts <= scene.y.size)
        parts *= 2;
    return parts;
}

template <int G>
struct warp_backward {
    splat_scene scene;
    splat_bins bins;
    packed_image<G> image = {};
    moment_table<G> table = {};

    warp_backward(const splat_scene &given, const kp_context *context, workspace_cursor *cursor)
        : scene(given), bins(lay_out_bins<G>(scene, cursor))
    {
        bins.boxes = cursor->take<pixel_box>(scene.n);
        image.count = int64_t{scene.x.size} * scene.y.size;
        image.pixels = cursor->take<packed_pixel>(image.count * scene.groups);
        table.parts = parts_for(scene, context->knobs[TEAMS_KNOB]);
        table.sums = cursor->take<moments<G>>(int64_t{scene.n} * table.parts * scene.groups);
    }

    kp_status launch(const kp_splat_args *args, const kp_context *context)
    {
        image.grad_image = args->grad_image;
        KP_TRY(sort_gaussians<G>(scene, bins, image, image.count, context));
        KP_TRY((kp_with_int<16, 32>(context->knobs[LANES_KNOB], [&](auto lanes) {
            constexpr int LANES = decltype(lanes)::value;
            const int64_t blocks = kp_ceil_div(int64_t{scene.n} * table.parts * LANES, BLOCK);
            return kp_with_int<4, 8>(context->knobs[ROW_LANES_KNOB], [&](auto row_lanes) {
                return kp_launch_chained(sum_gaussians<G, LANES, decltype(row_lanes)::value>,
                                         {blocks, scene.groups}, BLOCK, 0, context, scene, bins,
                                         image, table);
            });
        })));
        return finish_gradients(args, scene, bins, table, context);
    }
};

} // namespace

KP_VARIANT(splat_backward, .name = "warp",
           .summary = "lanes share a Gaussian's ellipse; repeatable", .improves_on = "per_gaussian",
           .deterministic = true, .knobs = knobs, .refuses = bins_refuse,
           .workspace = pass_workspace<warp_backward>, .launch = launch_pass<warp_backward>);
