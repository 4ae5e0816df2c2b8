#include "harness/cli/shared_options.h"

#include "harness/run/expand.h"
#include "harness/tensors/infer.h"

#include <errno.h>
#include <stdlib.h>

void kp_add_catalog_options(kp_parser *parser, kp_session *session)
{
    KP_OPTION(parser, "backend", .value = "auto" KP_BACKEND_NAMES,
              .help = "auto takes a GPU, else ptx for .cu plugins, else emu",
              .text = &session->backend, .choices = "auto" KP_BACKEND_NAMES);
    KP_OPTION(parser, "plugin", .value = "FILE",
              .help = "add the variants and operations of a .cu, .so or .py file",
              .list = &session->plugins);
    KP_OPTION(parser, "plugin-flags", .value = "FLAGS",
              .help = "for the plugins' compiler: -I, -D, --use_fast_math",
              .list = &session->plugin_flags);
}

void kp_add_launch_options(kp_parser *parser, kp_session *session)
{
    kp_settings *settings = &session->supervisor.settings;
    kp_add_catalog_options(parser, session);
    KP_OPTION(parser, "device", .value = "N", .help = "which GPU (0)", .integer = &settings->device,
              .max = 1023);
    KP_OPTION(parser, "timeout", .value = "S",
              .help = "seconds until a variant counts as hung (60)", .number = &settings->timeout,
              .min = 0.01, .max = 1e6);
    KP_OPTION(parser, "knob", .value = "K=V", .help = "fix a launch knob",
              .list = &session->supervisor.names.knobs);
    KP_OPTION(parser, "sanitizer", .help = "allocate exactly, so that a sanitizer can see overruns",
              .flag = &settings->sanitizer);
}

void kp_add_input_options(kp_parser *parser, kp_session *session, kp_strings *sets,
                          const char **seed)
{
    KP_OPTION(parser, "set", .value = "K=V", .help = "set a parameter: n=2^20, dtype=f16",
              .list = sets);
    KP_OPTION(parser, "in", .value = "T=FILE",
              .help = "an input, which sets the sizes: .npy, .npz or .safetensors",
              .list = &session->supervisor.names.inputs);
    KP_OPTION(parser, "seed", .value = "N", .help = "of the generated inputs (1)", .text = seed);
}

bool kp_parse_seed(const char *text, kp_session *session, kp_error *error)
{
    if (!text)
        return true;
    errno = 0;
    session->supervisor.settings.seed = strtoull(text, NULL, 10);
    return (*text && !text[strspn(text, "0123456789")] && errno == 0) ||
           kp_fail(error, KP_EXIT_USAGE, "--seed takes a whole number under 2^64, not \"%s\"",
                   text);
}

bool kp_single_values(const kp_op *op, const kp_strings *sets, const kp_sources *inputs,
                      const kp_sources *outputs, uint64_t seed, kp_values *values, kp_error *error)
{
    kp_axes axes = {0};
    bool fixed[KP_MAX_PARAMS] = {false};
    bool ok = true;
    for (size_t i = 0; ok && i < sets->count; i++) {
        const int param = kp_axes_set(&axes, op, sets->items[i], error);
        ok = param >= 0 &&
             (axes.counts[param] == 1 ||
              kp_fail(error, KP_EXIT_USAGE, "%s: this command takes one value", sets->items[i]));
        if (ok)
            fixed[param] = true;
    }
    kp_axes_pick(&axes, op, 0, values);
    kp_axes_free(&axes);
    if (outputs)
        kp_infer_dtypes(op, inputs, outputs, fixed, values);
    ok = ok && kp_infer_values(op, inputs, outputs, fixed, seed, values, error);
    if (ok)
        kp_sources_note_conversions(inputs, op, values);
    return ok;
}
