#include "examples/fit_image/picture.h"
#include "harness/support/files.h"
#include "harness/support/memory.h"

#include <math.h>
#include <png.h>
#include <stdlib.h>

#define MOST_PIXELS (INT64_C(1) << 28)

bool picture_read(const char *path, picture *image, kp_error *error)
{
    png_image png = {.version = PNG_IMAGE_VERSION};
    if (!png_image_begin_read_from_file(&png, path))
        return kp_fail(error, KP_EXIT_USAGE, "cannot read %s: %s", path, png.message);
    const bool color = png.format & PNG_FORMAT_FLAG_COLOR;
    png.format = color ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY;
    *image = (picture){.height = png.height, .width = png.width, .channels = color ? 3 : 1};
    if (image->height * image->width > MOST_PIXELS) {
        png_image_free(&png);
        return kp_fail(error, KP_EXIT_USAGE, "%s has more than 2^28 pixels: scale it down", path);
    }

    uint8_t *bytes = kp_alloc(picture_size(image), 1);
    const bool read = png_image_finish_read(&png, NULL, bytes, 0, NULL);
    if (read) {
        image->values = kp_alloc(picture_size(image), sizeof *image->values);
        for (size_t i = 0; i < picture_size(image); i++)
            image->values[i] = (float)bytes[i] / 255;
    }
    free(bytes);
    return read || kp_fail(error, KP_EXIT_USAGE, "cannot read %s: %s", path, png.message);
}

bool picture_write(const char *path, const picture *image, kp_error *error)
{
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = (png_uint_32)image->width,
                     .height = (png_uint_32)image->height,
                     .format = image->channels == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY};
    uint8_t *bytes = kp_alloc(picture_size(image), 1);
    for (size_t i = 0; i < picture_size(image); i++)
        bytes[i] = (uint8_t)lrintf(255 * fminf(fmaxf(image->values[i], 0), 1));

    png_alloc_size_t length = PNG_IMAGE_PNG_SIZE_MAX(png);
    void *file = kp_alloc(length, 1);
    const bool written =
        png_image_write_to_memory(&png, file, &length, 0, bytes, 0, NULL)
            ? kp_write_file(path, file, length, error)
            : kp_fail(error, KP_EXIT_MACHINE, "cannot write %s: %s", path, png.message);
    free(file);
    free(bytes);
    return written;
}
