/* fit_image: fits 2D Gaussians to a PNG with the tiled splatting kernels and Adam. */
#include "examples/fit_image/splatter.h"
#include "harness/cli/options.h"
#include "harness/support/files.h"
#include "harness/support/memory.h"
#include "harness/support/progress.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { PIXELS_A_GAUSSIAN = 8, STEPS_A_REPORT = 20 };

typedef struct {
    const char *folder, *backend;
    int64_t gaussians, steps, seed;
} settings;

static double psnr(const picture *residual)
{
    double sum = 0;
    for (size_t i = 0; i < picture_size(residual); i++)
        sum += (double)residual->values[i] * (double)residual->values[i];
    return -10 * log10(sum / (double)picture_size(residual));
}

/* Leaves the last drawing's error in `residual`. */
static bool train(splatter *kernels, model *fit, int64_t steps, picture *residual, kp_error *error)
{
    for (int64_t step = 0; step < steps; step++) {
        const bool report = step % STEPS_A_REPORT == 0;
        if (!splatter_differentiate(kernels, fit, report ? residual->values : NULL, error))
            return false;
        if (report)
            kp_progress((size_t)step, (size_t)steps,
                        kp_brief_format("PSNR %.2f dB", psnr(residual)).text);
        model_update(fit, step + 1, steps);
    }
    return splatter_differentiate(kernels, fit, residual->values, error);
}

static bool write_tensors(const char *folder, const model *fit, const picture *residual,
                          kp_error *error)
{
    static const char *const names[MODEL_TENSORS] = {"sigmas", "coords", "colors"};
    for (int i = 0; i < MODEL_TENSORS; i++)
        if (!write_tensor(folder, names[i], 2, (int64_t[]){fit->n, fit->tensors[i].columns},
                          fit->tensors[i].values, error))
            return false;
    return write_tensor(folder, "grad_image", 3,
                        (int64_t[]){residual->height, residual->width, residual->channels},
                        residual->values, error);
}

static bool write_drawing(const char *folder, const picture *target, const picture *residual,
                          kp_error *error)
{
    picture drawing = *target;
    drawing.values = kp_alloc(picture_size(target), sizeof(float));
    for (size_t i = 0; i < picture_size(target); i++)
        drawing.values[i] = target->values[i] + residual->values[i];
    char *path = kp_format("%s/fitted.png", folder);
    const bool written = picture_write(path, &drawing, error);
    free(path);
    free(drawing.values);
    return written;
}

static void fit_picture(const settings *given, const picture *target, kp_error *error)
{
    const int64_t pixels = target->width * target->height;
    const int64_t n =
        given->gaussians ? given->gaussians : (pixels + PIXELS_A_GAUSSIAN - 1) / PIXELS_A_GAUSSIAN;
    splatter *kernels = splatter_open(given->backend, target, n, error);
    if (!kernels)
        return;
    model fit = model_start(target, n, (uint64_t)given->seed);
    picture residual = *target;
    residual.values = kp_alloc(picture_size(target), sizeof(float));

    const bool trained = train(kernels, &fit, given->steps, &residual, error);
    kp_progress_clear();
    if (trained && write_tensors(given->folder, &fit, &residual, error) &&
        write_drawing(given->folder, target, &residual, error))
        printf("PSNR %.2f dB: %" PRId64 " Gaussians on %" PRId64 " x %" PRId64
               " pixels, after %" PRId64 " steps\n",
               psnr(&residual), n, target->width, target->height, given->steps);
    free(residual.values);
    model_free(&fit);
    splatter_close(kernels);
}

int main(int argc, char **argv)
{
    settings given = {.folder = "fit-out", .backend = "auto", .steps = 2000, .seed = 1};
    kp_parser parser = {
        .program = "fit_image",
        .usage = "PICTURE.png [OPTION]...",
        .about = "Fits 2D Gaussians to a picture. Writes fitted.png, and for kernproof's --in\n"
                 "sigmas.npy, coords.npy, colors.npy and grad_image.npy, the error that is left.\n",
        .example = "  fit_image photo.png -o scene --gaussians 50000\n",
        .min_operands = 1,
        .max_operands = 1,
    };
    KP_OPTION(&parser, "output", "DIR", "for the results (fit-out)", 'o', .text = &given.folder);
    KP_OPTION(&parser, "gaussians", "N", "how many (one for every 8 pixels)",
              .integer = &given.gaussians, .min = 1, .max = 1 << 26);
    KP_OPTION(&parser, "steps", "N", "of Adam (2000)", .integer = &given.steps, .max = 1e9);
    KP_OPTION(&parser, "seed", "N", "of the first places (1)", .integer = &given.seed, .max = 1e15);
    KP_OPTION(&parser, "backend", "NAME", "auto (a GPU if there is one), cuda or emu",
              .text = &given.backend, .choices = "auto|cuda|emu");

    kp_error error = {0};
    picture target = {0};
    if (kp_parse_options(&parser, argc, argv, &error) &&
        picture_read(parser.operands.items[0], &target, &error) &&
        kp_make_folder(given.folder, &error))
        fit_picture(&given, &target, &error);
    free(target.values);
    kp_parser_free(&parser);
    if (*error.message) {
        kp_make_printable(error.message);
        fprintf(stderr, "fit_image: %s\n", error.message);
    }
    return (int)error.code;
}
