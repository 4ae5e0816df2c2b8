/* kernproof eval: the outputs of one variant, or of the reference, as .npy files. */
#include "harness/check/expected.h"
#include "harness/cli/commands.h"
#include "harness/cli/shared_options.h"
#include "harness/run/filter.h"
#include "harness/support/buffer.h"

#include <stdlib.h>

/* Real values as float64, and exact integers as they are. */
static kp_dtype truth_dtype(const kp_instance *instance, size_t t)
{
    const kp_tolerance tolerance = kp_tolerance_of(instance, t);
    return kp_tolerance_is_real(&tolerance) ? KP_F64 : instance->tensors[t].dtype;
}

static bool write_truth(const kp_instance *instance, size_t t, const char *path, kp_error *error)
{
    const kp_host_tensor *tensor = &instance->tensors[t];
    const kp_dtype dtype = truth_dtype(instance, t);
    char *data = kp_buffer((size_t)tensor->count * kp_dtype_size(dtype));
    bool ok = data || kp_fail(error, KP_EXIT_MACHINE, "the host has no room for %s", path);
    for (int64_t first = 0; ok && first < tensor->count; first += KP_EXPECTED_STEP) {
        kp_expected expected;
        ok = kp_expect_range(&expected, instance, t, first, KP_EXPECTED_STEP, error);
        for (int64_t i = 0; ok && i < expected.count; i++)
            if (dtype == KP_F64)
                kp_write(data, dtype, first + i, expected.truths[i].value);
            else
                kp_write_bits(data, kp_dtype_size(dtype), first + i, expected.truths[i].bits);
        kp_expected_free(&expected);
    }
    ok = ok && kp_npy_write(path, &tensor->shape, dtype, data, error);
    free(data);
    return ok;
}

/* Whether one of the first `count` pairs gives this file to another tensor. */
static bool is_taken(const kp_op *op, const kp_strings *pairs, size_t count, int tensor,
                     const char *path)
{
    for (size_t i = 0; i < count; i++) {
        const char *other = NULL;
        kp_error ignored;
        const int owner = kp_named_tensor(op, pairs->items[i], &other, &ignored);
        if (owner >= 0 && owner != tensor && kp_same_file(path, other))
            return true;
    }
    return false;
}

/* The host holds one output at a time. */
static bool check_outputs(const kp_instance *instance, const kp_names *names, bool reference,
                          kp_error *error)
{
    const kp_strings *outputs = &names->outputs;
    for (size_t i = 0; i < outputs->count; i++) {
        const char *path = NULL;
        const int t = kp_named_tensor(instance->op, outputs->items[i], &path, error);
        if (t < 0)
            return false;
        if (!instance->tensors[t].written)
            return kp_fail(error, KP_EXIT_USAGE, "%s is no output of %s under these parameters",
                           instance->op->tensors[t].name, instance->op->about.name);
        if (is_taken(instance->op, &names->inputs, names->inputs.count, t, path) ||
            is_taken(instance->op, outputs, i, t, path))
            return kp_fail(error, KP_EXIT_USAGE,
                           "%s holds another tensor too: give %s a file of its own", path,
                           instance->op->tensors[t].name);
        const kp_host_tensor *tensor = &instance->tensors[t];
        const kp_dtype dtype = reference ? truth_dtype(instance, (size_t)t) : tensor->dtype;
        if (!kp_instance_fits_host(instance, (double)tensor->count * (double)kp_dtype_size(dtype),
                                   error))
            return false;
    }
    return true;
}

static void write_truths(const kp_instance *instance, const kp_strings *outputs, kp_error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < outputs->count; i++) {
        const char *path = NULL;
        const int t = kp_named_tensor(instance->op, outputs->items[i], &path, error);
        ok = t >= 0 && write_truth(instance, (size_t)t, path, error);
    }
}

static bool run_variant(kp_session *session, const kp_op *op, const char *name,
                        const kp_values *values, kp_error *error)
{
    const int variant = kp_find_variant(op, name, error);
    const kp_selection only = {.ops = {(char *[]){(char *)op->about.name}, 1},
                               .variants = {(char *[]){(char *)name}, 1}};
    if (variant < 0 ||
        !kp_check_selection(&session->supervisor.catalog, &only, &session->supervisor.names, error))
        return false;
    kp_job job = {.op = (size_t)(op - session->supervisor.catalog.ops), .values = *values};
    while (job.use_case + 1 < op->case_count && op->cases[job.use_case].misaligned)
        job.use_case++;
    job.variants[variant] = true;

    kp_session_announce(session);
    cJSON *outcomes[KP_MAX_VARIANTS] = {NULL};
    bool ok = kp_session_run(session, &job, outcomes, error);
    const kp_verdict verdict = kp_verdict_of(outcomes[variant]);
    if (ok && verdict != KP_PASS)
        ok = kp_fail(error, verdict == KP_SKIP ? KP_EXIT_USAGE : KP_EXIT_FAILED, "%s/%s: %s: %s",
                     op->about.name, name, kp_verdict_name(verdict),
                     kp_json_text(outcomes[variant], "reason", ""));
    cJSON_Delete(outcomes[variant]);
    return ok;
}

static void evaluate(kp_session *session, const char *op_name, const char *variant,
                     const kp_strings *sets, kp_error *error)
{
    const bool reference = strcmp(variant, "reference") == 0;
    if (!(reference ? kp_session_open_catalog(session, error) : kp_session_open(session, error)))
        return;
    const kp_names *names = &session->supervisor.names;
    const uint64_t seed = session->supervisor.settings.seed;
    const kp_op *op = kp_find_op(&session->supervisor.catalog, op_name, error);
    if (!op)
        return;

    kp_sources sources;
    kp_instance instance = {0};
    kp_values values;
    if (kp_sources_open(&sources, op, &names->inputs, error) &&
        kp_single_values(op, sets, &sources, NULL, seed, &values, error) &&
        kp_instance_shape(&instance, op, &values, &sources, seed, error) &&
        check_outputs(&instance, names, reference, error)) {
        if (!reference)
            run_variant(session, op, variant, &values, error);
        else if (kp_instance_fill(&instance, &sources, error))
            write_truths(&instance, &names->outputs, error);
    }
    kp_instance_free(&instance);
    kp_sources_close(&sources);
}

void kp_command_eval(int argc, char **argv, kp_error *error)
{
    kp_parser parser = {
        .usage = "eval OP --variant NAME [--set K=V]... [--in T=FILE]... --out T=FILE...",
        .about = "Runs one variant once and writes its outputs, unjudged. The variant `reference`\n"
                 "writes the true values as float64. An input without a file is generated.\n",
        .example = "  kernproof eval sh_forward --variant staged --set degree=3 \\\n"
                   "      --in dirs=rays.npy --out values=sh.npy\n",
        .min_operands = 1,
        .max_operands = 1,
    };
    kp_session session = kp_session_defaults(KP_EVAL);
    kp_strings *outputs = &session.supervisor.names.outputs;
    kp_strings sets = {0};
    const char *variant = NULL;
    const char *seed = NULL;
    KP_OPTION(&parser, "variant", .value = "NAME", .help = "a variant, or reference",
              .text = &variant);
    kp_add_input_options(&parser, &session, &sets, &seed);
    KP_OPTION(&parser, "out", .value = "T=FILE", .help = "write an output as .npy",
              .list = outputs);
    kp_add_launch_options(&parser, &session);

    if (kp_parse_options(&parser, argc, argv, error) && kp_parse_seed(seed, &session, error)) {
        if (variant && outputs->count)
            evaluate(&session, parser.operands.items[0], variant, &sets, error);
        else
            kp_set_error(error, KP_EXIT_USAGE,
                         "eval needs --variant and --out. Usage: kernproof %s", parser.usage);
    }
    kp_session_close(&session);
    kp_parser_free(&parser);
}
