/* kernproof verify: judges outputs that were computed elsewhere. */
#include "harness/audit/whole.h"
#include "harness/check/blind_spot.h"
#include "harness/check/pattern.h"
#include "harness/cli/commands.h"
#include "harness/cli/shared_options.h"
#include "harness/support/buffer.h"
#include "harness/support/memory.h"
#include "harness/terminal/table.h"

#include <stdlib.h>

static bool read_output(const kp_instance *instance, size_t t, const kp_source *source,
                        kp_answer *answer, kp_error *error)
{
    const kp_host_tensor *tensor = &instance->tensors[t];
    const char *name = instance->op->tensors[t].name;
    if (!tensor->written)
        return kp_fail(error, KP_EXIT_USAGE, "%s is no output of %s under these parameters", name,
                       instance->op->about.name);
    if (!source->is_array)
        return kp_fail(error, KP_EXIT_USAGE, "%s is not a .npy file", source->path);
    if (!kp_shape_fits(&source->header.shape, &tensor->shape)) {
        kp_set_shape_error(error, source, name, &tensor->shape);
        return false;
    }
    const kp_array array = kp_array_for(&source->header, tensor->dtype);
    if (!kp_array_has_type(&array, tensor->dtype) && kp_dtype_is_float(tensor->dtype))
        kp_say("%s holds %s, and is judged as %s; --set dtype= chooses the bounds", source->path,
               kp_array_type_name(&array).text, kp_dtype_name(tensor->dtype));
    answer->outputs[t] = kp_buffer(tensor->bytes);
    return (answer->outputs[t] ||
            kp_fail(error, KP_EXIT_MACHINE, "the host has no room for %s", source->path)) &&
           kp_source_read(source, tensor->dtype, tensor->dtype, answer->outputs[t], error);
}

static void note_rounding(const kp_source *source, kp_dtype dtype)
{
    const int64_t rounded = source->is_array ? kp_source_rounded(source, dtype) : 0;
    if (rounded)
        kp_say("%lld of the %.0f values of %s had to be rounded to %s", (long long)rounded,
               kp_shape_count(&source->header.shape), source->path, kp_dtype_name(dtype));
}

static void print_verdict(const kp_instance *instance, size_t t, const kp_findings *findings)
{
    const kp_tally *tally = &findings->of[t];
    cJSON *figures = kp_findings_json(findings, instance);
    kp_print_line(stdout, "%s: %s. worst/bound %.3g, total error %s, %lld elements, sharpness %s",
                  instance->op->tensors[t].name, tally->wrong ? "fail" : "pass", tally->worst,
                  kp_cell("%.1e", kp_json_number(figures, "total_rel_l2")).text,
                  (long long)tally->compared,
                  kp_cell("%.1e", kp_json_number(figures, "sharpness")).text);
    if (kp_json_flag(figures, "weak"))
        kp_print_line(stdout, "  weak: %s", kp_json_text(figures, "weakness", ""));
    cJSON_Delete(figures);
    if (tally->wrong) {
        char *wrong = kp_describe_wrong(findings, instance);
        kp_print_line(stdout, "  %s", wrong);
        free(wrong);
    }
    for (const kp_miss *miss = tally->misses;
         miss < tally->misses + tally->miss_count && miss->excess > 0; miss++) {
        char *element = kp_element_name(instance, t, miss->index);
        kp_print_line(stdout, "  %s is %s; the true value is %s, and the bound %.3g", element,
                      miss->got.text, miss->wanted.text, miss->bound);
        free(element);
    }
}

/* NumPy has no bf16, so a 16-bit output is often saved as float32, and then fails fp32's bound by
 * little. bf16 is tried first, as f16 holds most of its values too. */
static void suggest_storage(const kp_instance *instance, size_t t, const kp_source *source,
                            const kp_findings *findings)
{
    static const kp_dtype narrow[] = {KP_BF16, KP_F16};
    const kp_op *op = instance->op;
    const kp_param *param = kp_tensor_dtype_param(op, t);
    cJSON *figures = kp_findings_json(findings, instance);
    const bool near = kp_json_number(figures, "rel_l2") < 0.01;
    cJSON_Delete(figures);
    if (!near || !param || op->tensors[t].dtype != KP_STORAGE ||
        kp_dtype_size(instance->tensors[t].dtype) < sizeof(float))
        return;
    for (size_t i = 0; i < KP_COUNT(narrow); i++)
        if (kp_param_allows(op, (size_t)(param - op->params), narrow[i]) &&
            kp_source_rounded(source, narrow[i]) == 0) {
            const char *type = kp_dtype_name(narrow[i]);
            kp_say("%s holds only %s values: if the kernel stores %s in %s, give --set %s=%s",
                   source->path, type, op->tensors[t].name, type, param->name, type);
            return;
        }
}

static bool judge_output(const kp_instance *instance, size_t t, const kp_source *source,
                         const kp_answer *answer, bool *wrong, kp_error *error)
{
    const kp_host_tensor *tensor = &instance->tensors[t];
    kp_findings findings = {0};
    kp_expected sample = {0};
    kp_expected own = {0};
    const kp_whole_outputs output = {t, answer, 1, KP_NO_POISON, &findings.of[t], NULL, NULL};
    const bool ok =
        kp_expect_sample(&sample, instance, t, error) &&
        (sample.count == tensor->count ? kp_expect_of(&own, &sample, instance, answer, error)
                                       : kp_judge_whole(instance, &output, error));
    if (ok && sample.count == tensor->count)
        kp_judge(&findings.of[t], &own, answer->outputs[t], KP_NO_POISON);
    if (ok) {
        findings.of[t].blind_spot = kp_blind_spot_under(answer->precision, &sample, tensor);
        print_verdict(instance, t, &findings);
        if (findings.of[t].wrong)
            suggest_storage(instance, t, source, &findings);
    }
    kp_own_expected_free(&own, &sample);
    kp_expected_free(&sample);
    *wrong = *wrong || findings.of[t].wrong > 0;
    return ok;
}

static void judge_outputs(const kp_instance *instance, const kp_sources *inputs,
                          const kp_sources *got, kp_answer *answer, kp_error *error)
{
    const kp_op *op = instance->op;
    const kp_values values = kp_args_values(op, instance->args);
    cJSON *row = cJSON_CreateObject();
    kp_json_set(row, "params", kp_values_json(op, &values));
    char *settings = kp_settings_text(row);
    kp_print_line(stdout, "%s: %s", op->about.name, settings);
    free(settings);
    cJSON_Delete(row);

    bool loaded = false;
    for (size_t t = 0; t < op->tensor_count; t++)
        loaded = loaded || (inputs->of[t].path && !inputs->of[t].is_array);
    for (size_t t = 0; t < op->tensor_count; t++) {
        if (instance->tensors[t].read && !inputs->of[t].path && !loaded)
            kp_say("%s has no --in, so it is generated", op->tensors[t].name);
        if (instance->tensors[t].written && !got->of[t].path)
            kp_say("%s has no --got, so it is not judged", op->tensors[t].name);
        if (got->of[t].path && !read_output(instance, t, &got->of[t], answer, error))
            return;
        note_rounding(&inputs->of[t], instance->tensors[t].dtype);
        note_rounding(&got->of[t], instance->tensors[t].dtype);
    }
    bool wrong = false;
    for (size_t t = 0; t < op->tensor_count; t++)
        if (answer->outputs[t] && !judge_output(instance, t, &got->of[t], answer, &wrong, error))
            return;
    error->code = wrong ? KP_EXIT_FAILED : KP_EXIT_OK;
}

static void verify(const kp_session *session, const char *name, const kp_strings *sets,
                   const kp_strings *files, kp_precision precision, kp_error *error)
{
    const kp_op *op = kp_find_op(&session->supervisor.catalog, name, error);
    const uint64_t seed = session->supervisor.settings.seed;
    kp_sources inputs = {0};
    kp_sources got = {0};
    kp_instance instance = {0};
    kp_answer answer = {.precision = precision};
    kp_values values;
    if (op && kp_sources_open(&inputs, op, &session->supervisor.names.inputs, error) &&
        kp_sources_open(&got, op, files, error) &&
        kp_single_values(op, sets, &inputs, &got, seed, &values, error) &&
        kp_instance_shape(&instance, op, &values, &inputs, seed, error) &&
        kp_instance_fill(&instance, &inputs, error))
        judge_outputs(&instance, &inputs, &got, &answer, error);
    kp_answer_free(&answer);
    kp_instance_free(&instance);
    kp_sources_close(&got);
    kp_sources_close(&inputs);
}

static kp_dtype precision_named(const char *name)
{
    return strcmp(name, kp_dtype_name(KP_TF32)) == 0 ? KP_TF32 : (kp_dtype)kp_dtype_named(name);
}

void kp_command_verify(int argc, char **argv, kp_error *error)
{
    kp_parser parser = {
        .usage = "verify OP [--set K=V]... --in T=FILE... --got T=FILE...",
        .about =
            "Judges every element of outputs that were computed elsewhere, by the bounds that\n"
            "variants are held to, and shows the worst. Exits 1 if any is wrong. It needs no "
            "GPU.\n",
        .example =
            "  kernproof verify sh_forward --in dirs=rays.npy --got values=torch_values.npy\n",
        .min_operands = 1,
        .max_operands = 1,
    };
    kp_session session = kp_session_defaults(KP_CHECK);
    kp_strings sets = {0};
    kp_strings files = {0};
    const char *seed = NULL;
    const char *operands = "f32";
    const char *sums = "f32";
    kp_add_input_options(&parser, &session, &sets, &seed);
    KP_OPTION(&parser, "got", .value = "T=FILE",
              .help = "an output to judge: .npy, .npz or .safetensors", .list = &files);
    KP_OPTION(&parser, "computes-in", .value = "TYPE",
              .help = "the kernel rounds operands to tf32, f16 or bf16", .text = &operands,
              .choices = "f32|tf32|f16|bf16");
    KP_OPTION(&parser, "accumulates-in", .value = "TYPE", .help = "and its partial sums to f16",
              .text = &sums, .choices = "f32|f16");
    kp_add_catalog_options(&parser, &session);

    if (kp_parse_options(&parser, argc, argv, error) && kp_parse_seed(seed, &session, error)) {
        if (files.count == 0)
            kp_set_error(error, KP_EXIT_USAGE, "verify needs --got. Usage: kernproof %s",
                         parser.usage);
        else if (kp_session_open_catalog(&session, error))
            verify(&session, parser.operands.items[0], &sets, &files,
                   (kp_precision){precision_named(operands), precision_named(sums)}, error);
    }
    kp_session_close(&session);
    kp_parser_free(&parser);
}
