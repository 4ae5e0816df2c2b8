/* PNG files as floats from 0 to 1. */
#ifndef EXAMPLES_FIT_IMAGE_PICTURE_H
#define EXAMPLES_FIT_IMAGE_PICTURE_H

#include "core/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t height, width;
    int channels;  /* 1 for a grey picture, else 3 */
    float *values; /* [height, width, channels] */
} picture;

static inline size_t picture_size(const picture *image)
{
    return (size_t)(image->height * image->width * image->channels);
}

/* Transparent parts are laid over black. The caller frees image->values. */
bool picture_read(const char *path, picture *image, kp_error *error);

/* Values are clipped to 8 bits. */
bool picture_write(const char *path, const picture *image, kp_error *error);

#endif
