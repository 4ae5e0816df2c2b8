/* The descriptions of splat_forward and splat_backward. */
#include "kernels/splat/scenes.h"
#include "kernels/splat/work.h"
#include "kernproof/operation.h"

#define PARAMS                                                                                \
    KP_SIZE(kp_splat_args, n, 32768, 0, KP_MAX_COUNT, "Gaussians"),                           \
        KP_SIZE(kp_splat_args, height, 512, 0, KP_SPLAT_MAX_SIDE, "rows of the image"),       \
        KP_SIZE(kp_splat_args, width, 768, 0, KP_SPLAT_MAX_SIDE, "columns of the image"),     \
        KP_SIZE(kp_splat_args, channels, 3, 1, KP_SPLAT_MAX_CHANNELS, "values of a colour"),  \
        KP_REAL(kp_splat_args, dmax, 100, 0, 1e30, "half the side of a Gaussian's window"),   \
        KP_DTYPE(kp_splat_args, "f32 f16 bf16"),                                              \
        KP_REAL(kp_splat_args, sigma_min, 1, 1e-45, 1e30, "least sigma, in pixels",           \
                .feeds = "sigmas"),                                                           \
        KP_REAL(kp_splat_args, sigma_max, 8, 1e-45, 1e30, "greatest sigma, in pixels",        \
                .feeds = "sigmas"),                                                           \
        KP_REAL(kp_splat_args, rho_max, 0.8, 0, 1, "greatest |rho|", .feeds = "sigmas"),      \
        KP_CHOICE(kp_splat_args, centres, "uniform cluster point pixels corners outside far", \
                  "where centres lie", .feeds = "coords"),                                    \
        KP_CHOICE(kp_splat_args, shapes, "random diagonal invalid", "what shapes are like",   \
                  .feeds = "sigmas coords")

static const kp_param forward_params[] = {
    PARAMS,
    KP_INTEGER(kp_splat_args, accumulate, 0, 0, 1, "1 adds to the image"),
    KP_END,
};

static const kp_param backward_params[] = {PARAMS, KP_END};

#define GAUSSIANS                                                                        \
    KP_INPUT(kp_splat_args, sigmas, KP_F32, "[n,3]: sx, sy, rho"),                       \
        KP_INPUT(kp_splat_args, coords, KP_F32, "[n,2]: x, y; the image spans -1 to 1"), \
        KP_INPUT(kp_splat_args, colors, KP_STORAGE, "[n,channels]")

static const kp_tensor forward_tensors[] = {
    GAUSSIANS,
    KP_OUTPUT(kp_splat_args, image, KP_STORAGE, "[height,width,channels]", .image = true),
    KP_END,
};

static const kp_tensor backward_tensors[] = {
    GAUSSIANS,
    KP_INPUT(kp_splat_args, grad_image, KP_STORAGE, "[height,width,channels]"),
    KP_OUTPUT(kp_splat_args, grad_sigmas, KP_F32, "[n,3]"),
    KP_OUTPUT(kp_splat_args, grad_coords, KP_F32, "[n,2]"),
    KP_OUTPUT(kp_splat_args, grad_colors, KP_F32, "[n,channels]"),
    KP_END,
};

#define DENSE "sigma_min=4 sigma_max=32 "
#define FIT "sigma_min=1 sigma_max=8 "
#define UPSCALE "sigma_min=0.5 sigma_max=3 "
#define SMALL "width=27 height=19 "
#define AUDITED "n=200 width=64 height=48 dtype=* "
/* Pixels lie 1/8 apart across and 1/16 apart down, so positions and offsets are exact. */
#define EXACT "width=17 height=33 "

/* The windows of the tenfold scenes keep their size in pixels. In many_pairs, a flat image gives
 * 2^31 (tile, Gaussian) pairs with few pixels for the reference to visit. */
// clang-format off
#define CASES \
    KP_CASE("small", KP_SMOKE, "n=300 width=35 height=21 sigma_min=0.7 sigma_max=6 dtype=*"), \
    KP_CASE("dense", KP_STANDARD, DENSE "n=4096 width=256 height=256 dtype=*"), \
    KP_CASE("fit", KP_STANDARD, FIT "n=32768 width=768 height=512 dmax=0.2 dtype=*"), \
    KP_CASE("upscale", KP_STANDARD, UPSCALE "n=262144 width=1024 height=1024 dmax=0.1 dtype=*"), \
    KP_CASE("sizes", KP_SWEEP, FIT "n=2^5,2^7,2^9,2^11,2^12,2^13,2^14,2^16,2^17 width=768 height=512 dmax=0.2"), \
    KP_CASE("fit_tenfold", KP_SWEEP, FIT "n=327680 width=2429 height=1619 dmax=0.0632"), \
    KP_CASE("upscale_tenfold", KP_SWEEP, UPSCALE "n=2621440 width=3238 height=3238 dmax=0.0316"), \
    KP_CASE("fit_clustered", KP_SWEEP, FIT "n=32768 width=768 height=512 dmax=0.2 centres=cluster"), \
    KP_CASE("fit_channels", KP_SWEEP, FIT "n=32768 width=768 height=512 dmax=0.2 channels=1,4,16"), \
    KP_CASE("few", KP_EDGE, SMALL "n=0,1"), \
    KP_CASE("no_pixels", KP_EDGE, "n=3 width=0,5 height=0"), \
    KP_CASE("same_pixel", KP_EDGE, "n=5000 width=9 height=5 sigma_min=0.2 sigma_max=0.6 centres=point"), \
    KP_CASE("outside", KP_EDGE, SMALL "n=40 centres=outside,far"), \
    KP_CASE("covering", KP_EDGE, SMALL "n=300 sigma_min=30 sigma_max=100"), \
    KP_CASE("thin_image", KP_EDGE, "n=20 width=1,37 height=1"), \
    KP_CASE("thin_image", KP_EDGE, "n=20 width=1,2 height=37"), \
    KP_CASE("odd_image", KP_EDGE, EXACT "n=33"), \
    KP_CASE("all_levels", KP_EDGE, "n=60 width=420 height=9 sigma_min=0.5 sigma_max=40"), \
    KP_CASE("all_levels", KP_EDGE, "n=60 width=9 height=420 sigma_min=0.5 sigma_max=40"), \
    KP_CASE("channels", KP_EDGE, SMALL "n=20 channels=1,2,4,5,16"), \
    KP_CASE("channels", KP_EDGE, "n=600 width=9 height=7 channels=7 dtype=f16,bf16"), \
    KP_CASE("points", KP_EDGE, EXACT "n=40 sigma_min=1e-6 sigma_max=1e-6,1 centres=uniform,pixels"), \
    KP_CASE("extremes", KP_EDGE, EXACT "n=60 sigma_min=1e-42 sigma_max=1e30 centres=pixels"), \
    KP_CASE("flat", KP_EDGE, SMALL "n=20 sigma_min=1,1e4 sigma_max=1e4"), \
    KP_CASE("invalid", KP_EDGE, SMALL "n=36 shapes=invalid"), \
    KP_CASE("tilted", KP_EDGE, SMALL "n=20 shapes=diagonal centres=pixels rho_max=0.7,0.999999,1"), \
    KP_CASE("knife_edge", KP_EDGE, SMALL "n=60 sigma_min=0.1 shapes=diagonal centres=pixels rho_max=0.99999994"), \
    KP_CASE("corner", KP_EDGE, "n=6 width=49 height=41 sigma_min=10 sigma_max=20 shapes=diagonal centres=corners rho_max=0.9999"), \
    KP_CASE("window", KP_EDGE, SMALL "n=40 dmax=0,0.03,0.4"), \
    KP_CASE("window_on_pixel", KP_EDGE, EXACT "n=40 centres=pixels dmax=0,0.25"), \
    KP_CASE("misaligned", KP_EDGE, SMALL "n=21 dtype=f32,f16", .misaligned = true), \
    KP_CASE("many_pairs", KP_BIG_EDGE, "n=360000 width=49152 height=2 sigma_min=3e4 sigma_max=1e5"), \
    KP_CASE("long_image", KP_BIG_EDGE, "n=300 width=70001 height=3 sigma_min=1 sigma_max=1e4"), \
    KP_CASE("sharp", KP_REGIME, AUDITED "sigma_min=0.05 sigma_max=0.5"), \
    KP_CASE("broad", KP_REGIME, AUDITED "sigma_min=16 sigma_max=64"), \
    KP_CASE("needles", KP_REGIME, AUDITED "shapes=diagonal rho_max=0.999"), \
    KP_CASE("tails", KP_REGIME, AUDITED "centres=outside")
// clang-format on

static const kp_case forward_cases[] = {
    CASES,
    KP_CASE("accumulate", KP_EDGE, SMALL "n=0,20 accumulate=1 dtype=*"),
    KP_CASE("accumulate", KP_EDGE, "n=600 width=9 height=7 accumulate=1"),
    KP_END,
};

static const kp_case backward_cases[] = {CASES, KP_END};

static kp_shape shape(const kp_splat_args *args, int tensor)
{
    if (tensor == KP_SPLAT_SIGMAS || tensor == KP_SPLAT_GRAD_SIGMAS)
        return KP_SHAPE(args->n, 3);
    if (tensor == KP_SPLAT_COORDS || tensor == KP_SPLAT_GRAD_COORDS)
        return KP_SHAPE(args->n, 2);
    if (tensor == KP_SPLAT_COLORS || tensor == KP_SPLAT_GRAD_COLORS)
        return KP_SHAPE(args->n, args->channels);
    return KP_SHAPE(args->height, args->width, args->channels);
}

static kp_shape forward_shape(const kp_splat_args *args, int tensor)
{
    kp_shape result = shape(args, tensor);
    result.updated = tensor == KP_SPLAT_IMAGE && args->accumulate;
    return result;
}

/* No exponential is counted: along a row, two multiplications give the next weight. */
static void forward_work(const kp_splat_args *args, kp_work *work)
{
    work->fp32 = kp_splat_samples(args) * (2 + args->channels);
}

/* The weight; a colour's gradient and its product with the image's; three sums along the row. */
static void backward_work(const kp_splat_args *args, kp_work *work)
{
    work->fp32 = kp_splat_samples(args) * (2 + 2 * args->channels + 3);
}

KP_OPERATION(splat_forward, .summary = "Sum coloured 2D Gaussians into an image",
             .header = "kernels/splat/splat.h", .params = forward_params,
             .tensors = forward_tensors, .cases = forward_cases, .shape = forward_shape,
             .generate = kp_splat_generate, .work = forward_work);

KP_OPERATION(splat_backward, .summary = "Carry an image's gradient back to its 2D Gaussians",
             .header = "kernels/splat/splat.h", .params = backward_params,
             .tensors = backward_tensors, .cases = backward_cases, .shape = shape,
             .generate = kp_splat_generate, .work = backward_work);
