#include "harness/tensors/infer.h"

#include "harness/support/memory.h"
#include "harness/tensors/instance.h"

#include <stdlib.h>

enum { MAX_FILES = 2 * KP_MAX_TENSORS, MAX_EXTENTS = 64, MAX_OPTION_RANGE = 128 };

typedef struct {
    const kp_op *op;
    const kp_source *files[MAX_FILES];
    size_t tensors[MAX_FILES], file_count;
    double extents[MAX_EXTENTS];
    size_t extent_count;
    size_t sizes[KP_MAX_PARAMS], size_count; /* the parameters that follow from extents */
    bool ragged;
    /* A size that only this flat file depends on, and that follows from its length; or none. */
    size_t flat_size, flat_file;
    bool has_flat_size;
    /* The nearest of the tries in which most files fitted, and the first file that did not; or why
     * it was refused. */
    size_t best_score, misfit;
    double best_distance;
    kp_shape misfit_wanted;
    bool fitted[MAX_FILES];
    kp_error refusal;
    const char *first_refusal;
} search;

static void add_extent(search *s, double extent)
{
    for (size_t i = 0; i < s->extent_count; i++)
        if (s->extents[i] == extent)
            return;
    if (s->extent_count < MAX_EXTENTS)
        s->extents[s->extent_count++] = extent;
}

static void add_files(search *s, const kp_sources *sources)
{
    for (size_t t = 0; sources && t < s->op->tensor_count; t++) {
        /* Shapes that depend on a structure's contents are checked once it is filled. */
        if (!sources->of[t].is_array || (s->ragged && !s->op->tensors[t].structure))
            continue;
        s->files[s->file_count] = &sources->of[t];
        s->tensors[s->file_count++] = t;
        const kp_shape *shape = &sources->of[t].header.shape;
        double batch = 1;
        for (int axis = 0; axis < shape->rank; axis++) {
            batch *= (double)shape->dims[axis];
            add_extent(s, (double)shape->dims[axis]);
            add_extent(s, batch);
        }
        if (s->ragged)
            add_extent(s, batch - 1); /* offsets are one longer than their count */
    }
}

/* Returns why the operation refuses these values, or null. */
static const char *shapes_under(const search *s, const kp_values *values, kp_shape *shapes)
{
    void *args = kp_args_new(s->op, values);
    const char *refusal = !s->ragged && s->op->about.prepare ? s->op->about.prepare(args) : NULL;
    for (size_t i = 0; i < s->file_count; i++)
        shapes[i] = refusal ? KP_ABSENT : s->op->about.shape(args, (int)s->tensors[i]);
    free(args);
    return refusal;
}

/* Axis by axis from the last, and then by the product of those that are left. */
static double distance_between(kp_shape file, kp_shape wanted)
{
    double sum = wanted.rank ? 0 : HUGE_VAL;
    while (file.rank > 1 && wanted.rank > 1)
        sum +=
            fabs(log1p((double)file.dims[--file.rank]) - log1p((double)wanted.dims[--wanted.rank]));
    return sum + fabs(log1p(kp_shape_count(&file)) - log1p(kp_shape_count(&wanted)));
}

static bool all_fit(search *s, const kp_values *values)
{
    kp_shape shapes[MAX_FILES];
    const char *refusal = shapes_under(s, values, shapes);
    bool fitted[MAX_FILES] = {false};
    size_t fits = 0;
    size_t misfit = 0;
    double distance = 0;
    for (size_t i = s->file_count; i-- > 0;) {
        fitted[i] = kp_shape_fits(&s->files[i]->header.shape, &shapes[i]);
        fits += fitted[i];
        misfit = fitted[i] ? misfit : i;
        distance += fitted[i] ? 0 : distance_between(s->files[i]->header.shape, shapes[i]);
    }
    s->first_refusal = s->first_refusal ? s->first_refusal : refusal;
    const size_t score = refusal ? 1 : 2 + fits;
    if (score > s->best_score || (score == s->best_score && distance < s->best_distance)) {
        s->best_score = score;
        s->best_distance = distance;
        s->misfit = misfit;
        s->misfit_wanted = shapes[misfit];
        memcpy(s->fitted, fitted, sizeof fitted);
        kp_set_error(&s->refusal, refusal ? KP_EXIT_USAGE : KP_EXIT_OK, "%s: %s", s->op->about.name,
                     refusal ? refusal : "");
    }
    return fits == s->file_count;
}

static bool is_flat(const search *s, size_t file, const kp_shape *wanted)
{
    return s->files[file]->header.shape.rank == 1 && wanted->rank > 1;
}

/* The first file whose shape depends on a size, or -1; but a flat one only if there is no other. */
static ptrdiff_t file_shaped_by(const search *s, const kp_values *values, size_t param, bool *flat)
{
    kp_values other = *values;
    other.of[param] += values->of[param] < s->op->params[param].max ? 1 : -1;
    kp_shape before[MAX_FILES];
    kp_shape after[MAX_FILES];
    shapes_under(s, values, before);
    shapes_under(s, &other, after);
    ptrdiff_t found = -1;
    for (size_t i = 0; i < s->file_count; i++) {
        if (before[i].rank && memcmp(before[i].dims, after[i].dims, sizeof before[i].dims) == 0)
            continue;
        if (found < 0 || *flat)
            found = (ptrdiff_t)i, *flat = is_flat(s, i, &before[i]);
    }
    return found;
}

static bool fit_flat_size(search *s, kp_values *values)
{
    kp_values tried = *values;
    double *value = &tried.of[s->flat_size];
    *value = fmax(*value, 1);
    kp_shape shapes[MAX_FILES];
    shapes_under(s, &tried, shapes);
    *value = floor(*value * kp_shape_count(&s->files[s->flat_file]->header.shape) /
                   kp_shape_count(&shapes[s->flat_file]));
    if (!kp_param_allows(s->op, s->flat_size, *value) || !all_fit(s, &tried))
        return false;
    *values = tried;
    return true;
}

/* Tries the sizes from `depth` on: each as it is, then at every extent. */
static bool fit_sizes(search *s, kp_values *values, size_t depth)
{
    if (depth == s->size_count)
        return all_fit(s, values) || (s->has_flat_size && fit_flat_size(s, values));
    const kp_param *param = &s->op->params[s->sizes[depth]];
    double *value = &values->of[s->sizes[depth]];
    const double before = *value;
    if (fit_sizes(s, values, depth + 1))
        return true;
    for (size_t i = 0; i < s->extent_count; i++) {
        *value = s->extents[i];
        if (*value >= param->min && *value <= param->max && fit_sizes(s, values, depth + 1))
            return true;
    }
    *value = before;
    return false;
}

static bool refuse(const search *s, const char *of_other_sizes, kp_error *error)
{
    if (s->refusal.code)
        return kp_fail(error, s->refusal.code, "%s", s->refusal.message);
    kp_set_shape_error(error, s->files[s->misfit], s->op->tensors[s->tensors[s->misfit]].name,
                       &s->misfit_wanted);
    const char *lead = ", to go with";
    for (size_t i = 0; s->misfit_wanted.rank && i < s->file_count; i++)
        if (s->fitted[i]) {
            kp_set_error(error, error->code, "%s%s %s", error->message, lead, s->files[i]->path);
            lead = " and";
        }
    if (of_other_sizes)
        kp_set_error(error, error->code, "%s; other sizes are refused, as %s", error->message,
                     of_other_sizes);
    return false;
}

static bool fit_one_option(search *s, const bool *fixed, kp_values *values, kp_error *error)
{
    const char *unfitted = s->files[s->misfit]->path;
    /* Later refusals are of options that neither the user nor a file has asked for. */
    const char *of_other_sizes = s->first_refusal;
    const kp_error of_every_size = s->refusal;
    kp_values found = *values;
    const kp_param *changed = NULL;
    for (size_t p = 0; p < s->op->param_count; p++) {
        const kp_param *param = &s->op->params[p];
        if (fixed[p] || param->feeds || param->type != KP_PARAM_INTEGER ||
            param->max - param->min > MAX_OPTION_RANGE)
            continue;
        for (int64_t option = (int64_t)param->min; option <= (int64_t)param->max; option++) {
            kp_values tried = *values;
            tried.of[p] = (double)option;
            if (!fit_sizes(s, &tried, 0))
                continue;
            if (changed && of_every_size.code)
                return kp_fail(error, of_every_size.code, "%s", of_every_size.message);
            if (changed)
                return kp_fail(error, KP_EXIT_USAGE,
                               "the shape of %s leaves %s open: give it with --set", unfitted,
                               param->name);
            found = tried;
            changed = param;
        }
    }
    *values = found;
    return changed || refuse(s, of_other_sizes, error);
}

/* Sorts the free sizes. Returns a second one that only flat files depend on, or null. */
static const kp_param *find_sizes(search *s, const bool *fixed, const kp_values *values)
{
    const kp_param *open = NULL;
    for (size_t p = 0; p < s->op->param_count; p++) {
        bool flat = false;
        const bool is_free = !fixed[p] && s->op->params[p].type == KP_PARAM_SIZE;
        const ptrdiff_t file = is_free ? file_shaped_by(s, values, p, &flat) : -1;
        if (file < 0)
            continue;
        if (!flat) {
            s->sizes[s->size_count++] = p;
        } else if (s->has_flat_size) {
            open = &s->op->params[p];
        } else {
            s->has_flat_size = true;
            s->flat_size = p;
            s->flat_file = (size_t)file;
        }
    }
    return open;
}

/* A parameter that shapes only inputs which the user gave no longer tells cases apart. */
static void reset_generators(const kp_op *op, const kp_sources *inputs, const bool *fixed,
                             kp_values *values)
{
    const kp_values defaults = kp_default_values(op);
    for (size_t p = 0; p < op->param_count; p++) {
        kp_strings fed = {0};
        kp_strings_split(&fed, op->params[p].feeds ? op->params[p].feeds : "", " ,");
        bool replaced = fed.count > 0 && !fixed[p];
        for (size_t i = 0; i < fed.count; i++) {
            const int tensor = kp_find_tensor(op, fed.items[i], NULL);
            replaced = replaced && (tensor < 0 || inputs->of[tensor].path);
        }
        if (replaced)
            values->of[p] = defaults.of[p];
        kp_strings_free(&fed);
    }
}

static bool fit_files(const kp_op *op, const kp_sources *inputs, const kp_sources *outputs,
                      const bool fixed[KP_MAX_PARAMS], uint64_t seed, kp_values *values,
                      kp_error *error)
{
    search s = {.op = op};
    bool given = false;
    for (size_t t = 0; t < op->tensor_count; t++) {
        s.ragged = s.ragged || op->tensors[t].structure;
        given = given || inputs->of[t].path;
    }
    if (given)
        reset_generators(op, inputs, fixed, values);
    if (!kp_loaded_values(op, inputs, seed, values, error))
        return false;
    add_files(&s, inputs);
    add_files(&s, outputs);
    if (s.file_count == 0)
        return true;
    add_extent(&s, 1); /* of a leading dimension that a file lacks */
    const kp_param *open = find_sizes(&s, fixed, values);
    s.has_flat_size = s.has_flat_size && !open;
    if (fit_sizes(&s, values, 0))
        return true;
    if (open && !s.refusal.code)
        return kp_fail(
            error, KP_EXIT_USAGE, "%s is flat, which leaves %s and %s open: give --set %s=VALUE",
            s.files[s.flat_file]->path, op->params[s.flat_size].name, open->name, open->name);
    return fit_one_option(&s, fixed, values, error);
}

static bool host_has_room(const kp_op *op, const kp_sources *inputs, const kp_sources *outputs,
                          uint64_t seed, const kp_values *values, kp_error *error)
{
    kp_instance instance;
    const bool shaped = kp_instance_shape(&instance, op, values, inputs, seed, error);
    double bytes = 0;
    for (size_t t = 0; shaped && t < op->tensor_count; t++)
        if (instance.tensors[t].written && outputs->of[t].path)
            bytes += (double)instance.tensors[t].bytes;
    const bool fits = shaped && kp_instance_fits_host(&instance, bytes, error);
    kp_instance_free(&instance);
    return fits;
}

bool kp_infer_values(const kp_op *op, const kp_sources *inputs, const kp_sources *outputs,
                     const bool fixed[KP_MAX_PARAMS], uint64_t seed, kp_values *values,
                     kp_error *error)
{
    return fit_files(op, inputs, outputs, fixed, seed, values, error) &&
           (!outputs || host_has_room(op, inputs, outputs, seed, values, error));
}

/* The type that a file can only have been saved from; or KP_F32, where it could be any. */
static kp_dtype telling_type(const kp_op *op, size_t param, const kp_array *array)
{
    static const kp_dtype narrow[] = {KP_F16, KP_BF16, KP_I8, KP_I16, KP_U8, KP_E4M3, KP_E5M2};
    for (size_t i = 0; array->element_bytes <= 2 && i < KP_COUNT(narrow); i++) {
        /* Signed bytes are numbers far more often than they are the bits of fp8. */
        const bool bytes = array->kind == 'i' && array->element_bytes == 1;
        const kp_array read = bytes ? *array : kp_array_for(array, narrow[i]);
        if (kp_param_allows(op, param, narrow[i]) && kp_array_has_type(&read, narrow[i]))
            return narrow[i];
    }
    return KP_F32;
}

static bool is_too_large(const kp_op *op, const kp_sources *inputs, const kp_sources *outputs,
                         const bool *fixed, const kp_values *values)
{
    kp_values tried = *values;
    kp_error refusal = {0};
    kp_infer_values(op, inputs, outputs, fixed, 0, &tried, &refusal);
    return refusal.code == KP_EXIT_MACHINE;
}

/* An output, or an input with a type of its own, keeps the others' type only if that holds its
 * values exactly. */
static kp_dtype type_of(const kp_op *op, size_t param, const kp_source *source, bool follows,
                        const kp_values *values)
{
    const kp_dtype told = telling_type(op, param, &source->header);
    const kp_dtype held = (kp_dtype)values->of[param];
    const kp_dtype meant =
        held == KP_STORAGE ? (kp_dtype)values->of[kp_dtype_param(op) - op->params] : held;
    if (told != KP_F32)
        return told == meant ? held : told;
    const bool widened = follows && meant != (kp_dtype)op->params[param].initial &&
                         kp_dtype_size(meant) < sizeof(float) &&
                         kp_param_allows(op, param, KP_F32) && kp_source_rounded(source, meant) > 0;
    return widened ? KP_F32 : held;
}

void kp_infer_dtypes(const kp_op *op, const kp_sources *inputs, const kp_sources *outputs,
                     const bool fixed[KP_MAX_PARAMS], kp_values *values)
{
    /* Outputs come last, and decide: their type sets the bound. */
    const kp_sources *const files[] = {inputs, outputs};
    for (size_t f = 0; f < KP_COUNT(files); f++)
        for (size_t t = 0; t < op->tensor_count; t++) {
            const kp_param *param = kp_tensor_dtype_param(op, t);
            const kp_source *source = &files[f]->of[t];
            if (!param || op->tensors[t].dtype != KP_STORAGE || !source->is_array)
                continue;
            const size_t p = (size_t)(param - op->params);
            if (fixed[p])
                continue;
            /* To see whether a file follows the others' type, all of it is read. */
            const bool follows = (files[f] == outputs || param != kp_dtype_param(op)) &&
                                 !is_too_large(op, inputs, outputs, fixed, values);
            values->of[p] = type_of(op, p, source, follows, values);
        }
}
