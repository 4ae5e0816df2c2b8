#include "harness/tensors/infer.h"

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
    /* The try in which most files fitted, and the first that did not. */
    size_t best_fits, misfit;
    kp_shape misfit_wanted;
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
        if (!sources->of[t].is_npy || (s->ragged && !s->op->tensors[t].structure))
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

static void shapes_under(const search *s, const kp_values *values, kp_shape *shapes)
{
    void *args = kp_args_new(s->op, values);
    const bool refused = !s->ragged && s->op->about.prepare && s->op->about.prepare(args);
    for (size_t i = 0; i < s->file_count; i++)
        shapes[i] = refused ? KP_ABSENT : s->op->about.shape(args, (int)s->tensors[i]);
    free(args);
}

static bool all_fit(search *s, const kp_values *values)
{
    kp_shape shapes[MAX_FILES];
    shapes_under(s, values, shapes);
    size_t fits = 0;
    size_t misfit = 0;
    for (size_t i = s->file_count; i-- > 0;)
        if (kp_shape_fits(&s->files[i]->header.shape, &shapes[i]))
            fits++;
        else
            misfit = i;
    if (fits + 1 > s->best_fits) {
        s->best_fits = fits + 1;
        s->misfit = misfit;
        s->misfit_wanted = shapes[misfit];
    }
    return fits == s->file_count;
}

static bool shapes_depend_on(const search *s, const kp_values *values, size_t param)
{
    kp_values other = *values;
    other.of[param] += values->of[param] < s->op->params[param].max ? 1 : -1;
    kp_shape before[MAX_FILES];
    kp_shape after[MAX_FILES];
    shapes_under(s, values, before);
    shapes_under(s, &other, after);
    for (size_t i = 0; i < s->file_count; i++)
        if (!before[i].rank || memcmp(before[i].dims, after[i].dims, sizeof before[i].dims) != 0)
            return true;
    return false;
}

/* Tries the sizes from `depth` on: each as it is, then at every extent. */
static bool fit_sizes(search *s, kp_values *values, size_t depth)
{
    if (depth == s->size_count)
        return all_fit(s, values);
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

static bool fit_one_option(search *s, const bool *fixed, kp_values *values, kp_error *error)
{
    const size_t best_fits = s->best_fits;
    s->best_fits = SIZE_MAX; /* keeps the misfit under the options as given, for the message */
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
            if (changed)
                return kp_fail(error, KP_EXIT_USAGE,
                               "the shape of %s leaves %s open: give it with --set",
                               s->files[s->misfit]->path, param->name);
            found = tried;
            changed = param;
        }
    }
    s->best_fits = best_fits;
    *values = found;
    if (!changed)
        kp_set_shape_error(error, s->files[s->misfit], s->op->tensors[s->tensors[s->misfit]].name,
                           &s->misfit_wanted);
    return changed != NULL;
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

bool kp_infer_values(const kp_op *op, const kp_sources *inputs, const kp_sources *outputs,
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
    for (size_t p = 0; p < op->param_count; p++)
        if (!fixed[p] && op->params[p].type == KP_PARAM_SIZE && shapes_depend_on(&s, values, p))
            s.sizes[s.size_count++] = p;
    return fit_sizes(&s, values, 0) || fit_one_option(&s, fixed, values, error);
}
