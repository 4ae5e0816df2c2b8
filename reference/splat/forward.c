/* The image: at each pixel, a sum over every Gaussian that can reach it. */
#include "kernproof/reference.h"
#include "reference/splat/pair.h"

#include <stdlib.h>

/* The pixels of this many rows share one search for the Gaussians that reach them. */
enum { BAND_ROWS = 32 };

static bool meets(kp_splat_span span, int64_t first, int64_t last)
{
    return span.first <= last && first <= span.last;
}

static void sum_pixel(const kp_splat_args *args, const kp_splat_gaussian *gaussians, int64_t count,
                      int64_t pixel, kp_sum *sums)
{
    const int64_t row = pixel / args->width;
    const int64_t column = pixel % args->width;
    for (int c = 0; c < args->channels; c++) {
        sums[c] = kp_sum_start();
        if (args->accumulate)
            kp_sum_add(&sums[c],
                       kp_exact(kp_read(args->image, args->dtype, pixel * args->channels + c)));
    }
    for (const kp_splat_gaussian *g = gaussians; g < gaussians + count; g++) {
        kp_splat_pair pair;
        if (!meets(g->columns, column, column) || !meets(g->rows, row, row) ||
            !kp_splat_pair_at(args, g, row, column, &pair))
            continue;
        for (int c = 0; c < args->channels; c++) {
            const double color = kp_read(args->colors, args->dtype, g->index * args->channels + c);
            kp_splat_add_term(&sums[c], &pair,
                              (kp_splat_factor){color, fabs(color), KP_SPLAT_UNIT * fabs(color)});
        }
    }
}

/* The channels of a pixel share its weights. */
static void sum_band(const kp_splat_args *args, const kp_splat_gaussian *gaussians,
                     int64_t reaching, const int64_t *indices, int64_t count, kp_truth *truths)
{
#pragma omp parallel for schedule(dynamic)
    for (int64_t first = 0; first < count; first++) {
        const int64_t pixel = indices[first] / args->channels;
        if (first > 0 && indices[first - 1] / args->channels == pixel)
            continue;
        kp_sum sums[KP_SPLAT_MAX_CHANNELS];
        sum_pixel(args, gaussians, reaching, pixel, sums);
        for (int64_t i = first; i < count && indices[i] / args->channels == pixel; i++)
            truths[i] = kp_sum_total(&sums[indices[i] % args->channels]);
    }
}

bool kp_splat_true_image(const kp_splat_args *args, int tensor, const int64_t *indices,
                         int64_t count, kp_truth *truths)
{
    (void)tensor;
    kp_splat_gaussian *all = calloc(2 * (size_t)args->n + 1, sizeof *all);
    if (!all)
        return false;
    kp_splat_gaussian *near = all + args->n;
#pragma omp parallel for
    for (int64_t i = 0; i < args->n; i++)
        all[i] = kp_splat_gaussian_at(args, i);

    const int64_t row_length = args->width * args->channels;
    for (int64_t first = 0, end = 0; first < count; first = end) {
        const int64_t top = indices[first] / row_length;
        while (end < count && indices[end] / row_length < top + BAND_ROWS)
            end++;
        int64_t reaching = 0;
        for (int64_t i = 0; i < args->n; i++)
            if (meets(all[i].rows, top, indices[end - 1] / row_length))
                near[reaching++] = all[i];
        sum_band(args, near, reaching, indices + first, end - first, truths + first);
    }
    free(all);
    return true;
}

/* The pairs of one pixel, and passing over the rest of its band's Gaussians. */
static double cost(const kp_splat_args *args, int tensor)
{
    (void)tensor;
    const double reach = kp_splat_mean_reach(args);
    const double pairs = (double)args->n * reach / fmax((double)(args->width * args->height), 1);
    const double band =
        (double)args->n * fmin((BAND_ROWS + sqrt(reach)) / (double)(args->height + 1), 1);
    return 100 + 90 * pairs + 3 * band;
}

KP_REFERENCE(splat_forward, .k = KP_SPLAT_K, .elements = kp_splat_true_image, .cost = cost);
