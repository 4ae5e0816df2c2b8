/* Finds a part of an output whose bounds are so wide that zeros would pass there. */
#ifndef HARNESS_CHECK_BLIND_SPOT_H
#define HARNESS_CHECK_BLIND_SPOT_H

#include "harness/check/expected.h"

/* A row or channel, as "[3,:]"; or a run of elements, such as a level, as "[4096..8191]"; or an
 * empty text. */
kp_brief kp_blind_spot(const kp_expected *expected, const kp_host_tensor *tensor);

/* That of a sample, for a variant that may declare a precision. */
kp_brief kp_blind_spot_under(kp_precision precision, const kp_expected *sample,
                             const kp_host_tensor *tensor);

#endif
