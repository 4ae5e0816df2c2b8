/* 2D Gaussian splatting. Column i lies at 2i/(width - 1) - 1, and rows likewise; an axis one pixel
 * long lies at 0. With (dx, dy) a pixel's offset from a centre, U = dx/sx and V = dy/sy, the weight
 * is exp(-(U^2 - 2 rho U V + V^2) / (2 (1 - rho^2))) where |dx| <= dmax and |dy| <= dmax, else 0.
 * The image is the sum of weight times colour, and the backward pass is its gradient with the
 * window held fixed.
 *
 * A kernel may drop a pair whose weight is under KP_SPLAT_FAINT, and nothing else. A Gaussian with
 * sigma <= 0, |rho| >= 1 or a shape or centre that is not finite adds nothing and gets zeros.
 */
#ifndef KERNELS_SPLAT_H
#define KERNELS_SPLAT_H

#include "kernproof/types.h"

#define KP_SPLAT_FAINT 0x1p-23
#define KP_SPLAT_MAX_CHANNELS 16
/* Up to here, fp32 holds every pixel's distance from the middle of the image exactly. */
#define KP_SPLAT_MAX_SIDE (1 << 22)

/* Where generated centres lie. */
typedef enum {
    KP_SPLAT_UNIFORM,
    KP_SPLAT_CLUSTER, /* inside 1% of the image */
    KP_SPLAT_POINT,   /* all on one pixel */
    KP_SPLAT_PIXELS,  /* each on some pixel */
    KP_SPLAT_CORNERS, /* on pixels whose row and column are multiples of 16 */
    KP_SPLAT_OUTSIDE, /* up to a quarter of the image's size beyond its edge */
    KP_SPLAT_FAR,     /* 10 to 10^6 half-images away */
} kp_splat_centres;

/* What generated shapes are like. */
typedef enum {
    KP_SPLAT_RANDOM,
    KP_SPLAT_DIAGONAL, /* sx = sy in pixels, and rho = +-rho_max */
    KP_SPLAT_INVALID,  /* every other Gaussian has one value that makes it invalid */
} kp_splat_shapes;

/* Tensors, by their position in each operation's table. */
enum { KP_SPLAT_SIGMAS, KP_SPLAT_COORDS, KP_SPLAT_COLORS, KP_SPLAT_IMAGE };
enum {
    KP_SPLAT_GRAD_IMAGE = KP_SPLAT_IMAGE,
    KP_SPLAT_GRAD_SIGMAS,
    KP_SPLAT_GRAD_COORDS,
    KP_SPLAT_GRAD_COLORS,
};

/* One struct serves both passes; each ignores the other's tensors. */
typedef struct {
    int64_t n, height, width;
    int32_t channels;
    float dmax;
    kp_dtype dtype;
    int32_t accumulate; /* forward: add to the image */

    /* For generated inputs. Sigmas are in pixels here. */
    double sigma_min, sigma_max, rho_max;
    kp_splat_centres centres;
    kp_splat_shapes shapes;

    const float *sigmas; /* [n, 3]: sx, sy, rho */
    const float *coords; /* [n, 2]: x, y */
    const void *colors;  /* [n, channels] of dtype */

    void *image; /* forward: [height, width, channels] of dtype */

    const void *grad_image; /* backward: as the image */
    float *grad_sigmas, *grad_coords, *grad_colors;
} kp_splat_args;

typedef kp_splat_args kp_splat_forward_args;
typedef kp_splat_args kp_splat_backward_args;

#endif
