#include "harness/check/pattern.h"

#include <stdlib.h>

static const char *ordinal_suffix(long long number)
{
    static const char *const suffixes[] = {"th", "st", "nd", "rd"};
    return number % 10 < 4 && number % 100 / 10 != 1 ? suffixes[number % 10] : "th";
}

static char *describe_places(const kp_tally *tally, const kp_host_tensor *tensor)
{
    const long long first = tally->first_wrong;
    const long long last = tally->last_wrong;
    const long long stride = (long long)tally->stride;
    const long long width = tensor->shape.dims[tensor->shape.rank - 1];
    const bool table = tensor->shape.rank > 1 && width > 1;
    const bool one_run = tally->right_before + tally->wrong + tally->right_after == tally->compared;

    if (tally->has_suspects)
        return first == last ? kp_format("element %lld, and perhaps others", first)
                             : kp_format("from %lld to %lld, and perhaps others", first, last);
    if (tally->wrong == tally->compared)
        return kp_format("all of them");
    if (one_run && last == tensor->count - 1)
        return kp_format("only the tail, the last %lld", last - first + 1);
    if (tally->wrong == 1)
        return kp_format("only element %lld", first);
    if (table && first / width == last / width)
        return kp_format("only row %lld", first / width);
    if (one_run && first == 0)
        return kp_format("only the head, the first %lld", last + 1);
    if (one_run && (tally->compared == tensor->count || tally->wrong > 16))
        return kp_format("only the run from %lld to %lld", first, last);
    if (table && stride == width)
        return kp_format("only column %lld", first % width);
    if (stride > 1 && tally->wrong > 2)
        return kp_format("only every %lld%s element, from %lld on", stride, ordinal_suffix(stride),
                         first);
    return kp_format("scattered from %lld to %lld", first, last);
}

static char *describe_pattern(const kp_tally *tally, const kp_host_tensor *tensor)
{
    char *text = describe_places(tally, tensor);
    /* Any byte is a plausible integer, so a few that equal the poison prove nothing. */
    if (tally->unwritten == tally->wrong)
        kp_append(&text, ", never written");
    else if (tally->unwritten && kp_dtype_is_float(tensor->dtype))
        kp_append(&text, ", %lld never written", (long long)tally->unwritten);
    return text;
}

char *kp_describe_wrong(const kp_findings *findings, const kp_instance *instance)
{
    const size_t t = kp_worst_tensor(findings);
    const kp_tally *tally = &findings->of[t];
    char *pattern = describe_pattern(tally, &instance->tensors[t]);
    char *text = kp_format(
        "%lld of %lld %selements of %s %s wrong: %s", (long long)tally->wrong,
        (long long)tally->compared, tally->compared < instance->tensors[t].count ? "sampled " : "",
        instance->op->tensors[t].name, tally->wrong == 1 ? "is" : "are", pattern);
    free(pattern);
    return text;
}

cJSON *kp_failure_json(const kp_findings *findings, const kp_instance *instance)
{
    const size_t t = kp_worst_tensor(findings);
    const kp_miss *miss = &findings->of[t].misses[0];
    char *element = kp_element_name(instance, t, miss->index);
    char *pattern = describe_pattern(&findings->of[t], &instance->tensors[t]);
    cJSON *failure = cJSON_CreateObject();
    cJSON_AddStringToObject(failure, "tensor", instance->op->tensors[t].name);
    cJSON_AddStringToObject(failure, "element", element);
    cJSON_AddStringToObject(failure, "got", miss->got.text);
    cJSON_AddStringToObject(failure, "true", miss->wanted.text);
    kp_json_set_figure(failure, "bound", miss->bound);
    cJSON_AddStringToObject(failure, "pattern", pattern);
    free(element);
    free(pattern);
    return failure;
}
