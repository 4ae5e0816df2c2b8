/* Decides which variant serves a call. */
#ifndef LIBRARY_CHOOSE_H
#define LIBRARY_CHOOSE_H

#include "library/table.h"

typedef struct {
    const kp_op *op;
    const void *args;
    const kp_gpu_model *gpu;
    bool emulate, deterministic;

    /* The decision. */
    const kp_impl *impl;
    const kp_variant *variant; /* its build */
    const kp_pick *pick;       /* null if none supports the arguments */
    int32_t knobs[KP_MAX_KNOBS];
    kp_context context; /* has the knobs and the device */
    size_t workspace_bytes;
} kp_dispatch;

/* Takes the nearest of the caller's picks that supports the arguments, else the nearest built-in
 * one, else the most improved variant that does. */
kp_status kp_choose(kp_dispatch *dispatch);

#endif
