/* The inputs that activations, softmax and curves are tried on. */
#ifndef KERNELS_ACTIVATION_FILL_H
#define KERNELS_ACTIVATION_FILL_H

#include "kernels/activation/activation.h"
#include "kernproof/operation.h"

#define KP_FILL_PARAM(Args, input)                                                                 \
    KP_CHOICE(Args, fill, "ordinary small negative positive huge bits special", "generated input", \
              .feeds = input)

/* A case for each regime, under further settings. */
#define KP_FILL_CASES(settings)                                              \
    KP_CASE("near_zero", KP_EDGE | KP_REGIME, "fill=small " settings),       \
        KP_CASE("negative", KP_EDGE | KP_REGIME, "fill=negative " settings), \
        KP_CASE("positive", KP_EDGE | KP_REGIME, "fill=positive " settings), \
        KP_CASE("huge", KP_EDGE | KP_REGIME, "fill=huge " settings),         \
        KP_CASE("special", KP_EDGE | KP_REGIME, "fill=special " settings),   \
        KP_CASE("bits", KP_EDGE, "fill=bits " settings)

double kp_filled_value(kp_activation_fill fill, int64_t index, uint64_t seed);

/* The same regimes for a function of (0, 1): `small` lies around 1/2, and the tails near the ends.
 */
double kp_filled_fraction(kp_activation_fill fill, int64_t index, uint64_t seed);

#endif
