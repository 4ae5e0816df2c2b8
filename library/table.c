#include "library/table.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Distance is counted in doublings of a size. These put the GPU first, then the options, then the
 * range, and only then the sizes. */
static const double OTHER_GPU = 1e5;
static const float OTHER_OPTION = 256;
static const double OUT_OF_RANGE = 64;
static const float OPTION_DOUBLING = 16;
static const float OTHER_SHAPE = 4; /* a size other than the first */

static float coordinate(const kp_param *param, double value)
{
    if (param->type == KP_PARAM_CHOICE)
        return (float)value / 64;
    if (param->type == KP_PARAM_DTYPE) /* types of one width lie close together */
        return (float)kp_dtype_size((kp_dtype)value) * OPTION_DOUBLING + (float)value;
    /* A float's bits are its logarithm, to within a tenth of a doubling. */
    const uint32_t steps = kp_float_bits(1 + (float)fabs(value)) - kp_float_bits(1);
    const float doublings = copysignf((float)steps * 0x1p-23F, (float)value);
    return param->type == KP_PARAM_INTEGER ? OPTION_DOUBLING * doublings : doublings;
}

/* Equal options give equal keys. A collision costs only time. */
static uint32_t add_to_key(uint32_t key, const kp_param *param, float at)
{
    if (param->type == KP_PARAM_SIZE || param->type == KP_PARAM_REAL)
        return key;
    return (key << 7 | key >> 25) + kp_float_bits(at) * 0x9E3779B1U;
}

void kp_place_of(const kp_op *op, const void *args, kp_place *place)
{
    bool sized = false;
    place->count = 0;
    place->size = 0;
    place->options = 0;
    for (const kp_param *param = op->params; param < op->params + op->param_count; param++) {
        if (param->feeds)
            continue;
        const double value = kp_args_get(param, args);
        float mismatch = param->type == KP_PARAM_REAL ? 0 : OTHER_OPTION;
        if (param->type == KP_PARAM_SIZE) {
            mismatch = sized ? OTHER_SHAPE : 0;
            place->size = sized ? place->size : (int64_t)value;
            sized = true;
        }
        place->mismatch[place->count] = mismatch;
        place->at[place->count] = coordinate(param, value);
        place->options = add_to_key(place->options, param, place->at[place->count++]);
    }
}

/* What follows "name=" in a list of words; or null. */
static const char *value_in(const char *words, const char *name)
{
    const size_t length = strlen(name);
    for (; *words; words = kp_next_word(words))
        if (strncmp(words, name, length) == 0 && words[length] == '=')
            return words + length + 1;
    return NULL;
}

const char *kp_read_setting(const kp_param *param, const char *text, double *value)
{
    if (param->choices)
        return (*value = kp_param_choice(param, text)) >= 0 ? text + strcspn(text, " ") : NULL;
    char *end = NULL;
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    *value = strtod_l(text, &end, plain);
    freelocale(plain);
    return end != text ? end : NULL;
}

static void bind_knobs(const kp_impl *impl, const char *words, int32_t *knobs)
{
    kp_default_knobs(impl, knobs);
    for (size_t i = 0; i < impl->knob_count; i++) {
        const char *text = value_in(words, impl->knobs[i].name);
        const long wanted = text ? strtol(text, NULL, 10) : 0;
        for (size_t j = 0; j < kp_knob_size(&impl->knobs[i]); j++)
            if (impl->knobs[i].values[j] == wanted)
                knobs[i] = impl->knobs[i].values[j];
    }
}

static bool bind_entry(kp_entry *entry, const kp_op *op, const kp_pick *pick)
{
    *entry = (kp_entry){.pick = pick,
                        .op = op,
                        .variant = kp_variant_named(op, pick->variant),
                        .from = pick->from,
                        .to = pick->to};
    if (entry->variant < 0 || !kp_can_dispatch(&op->variants[entry->variant]))
        return false;
    bind_knobs(&op->variants[entry->variant], pick->knobs, entry->knobs);
    float *at = entry->at;
    double dtype = KP_F32;
    for (const kp_param *param = op->params; param < op->params + op->param_count; param++) {
        if (param->feeds)
            continue;
        const char *text = value_in(pick->settings, param->name);
        double value = param->initial;
        if (text && !kp_read_setting(param, text, &value))
            return false;
        if (param->type == KP_PARAM_DTYPE && value == KP_STORAGE)
            value = dtype;
        dtype = param == kp_dtype_param(op) ? value : dtype;
        *at = coordinate(param, value);
        entry->options = add_to_key(entry->options, param, *at++);
    }
    return true;
}

static bool comes_after(const kp_entry *a, const kp_entry *b)
{
    const int order = strcmp(a->pick->gpu, b->pick->gpu);
    return order ? order > 0 : a->options > b->options;
}

size_t kp_table_bind(kp_pick_table *table, kp_entry *entries, const kp_pick *picks, size_t count)
{
    *table = (kp_pick_table){.entries = entries};
    size_t used = 0;
    for (const kp_pick *pick = picks; pick < picks + count; pick++) {
        const kp_op *op = kp_op_named(kp_linked_catalog(), pick->op);
        kp_entry entry;
        if (!op || !bind_entry(&entry, op, pick))
            continue;
        size_t at = table->starts[kp_op_index(op) + 1];
        while (at > table->starts[kp_op_index(op)] && comes_after(&entries[at - 1], &entry))
            at--;
        memmove(entries + at + 1, entries + at, (used++ - at) * sizeof *entries);
        entries[at] = entry;
        for (size_t i = kp_op_index(op) + 1; i <= kp_linked_catalog()->count; i++)
            table->starts[i]++;
    }
    for (size_t i = used; i-- > 0;) {
        const bool continues = i + 1 < used && entries[i + 1].op == entries[i].op &&
                               strcmp(entries[i + 1].pick->gpu, entries[i].pick->gpu) == 0;
        entries[i].run = continues ? entries[i + 1].run + 1 : 1;
    }
    return used;
}

/* The same model, else the nearest architecture, and of those the nearest in size. */
static double gpu_distance(const kp_pick *pick, const kp_gpu_model *gpu)
{
    if (strcmp(pick->gpu, gpu->name) == 0)
        return 0;
    return OTHER_GPU * (1 + 1000 * fabs((double)pick->sm - gpu->device.sm) +
                        fabs((double)pick->multiprocessors - gpu->device.multiprocessors));
}

typedef struct {
    const kp_place *place;
    const bool *tried;
    const kp_entry *best;
    double distance;
} search;

static void consider(search *state, const kp_entry *entry, double distance)
{
    const kp_place *place = state->place;
    if (state->tried[entry->variant])
        return;
    if (place->size < entry->from || place->size > entry->to)
        distance += OUT_OF_RANGE;
    for (size_t i = 0; i < place->count && distance < state->distance; i++)
        if (entry->at[i] != place->at[i])
            distance += (double)(place->mismatch[i] + fabsf(entry->at[i] - place->at[i]));
    if (distance < state->distance) {
        state->best = entry;
        state->distance = distance;
    }
}

/* Picks with the call's own options first: if one serves, no other can be nearer. */
static void search_run(search *state, const kp_entry *first, double base)
{
    const kp_entry *const end = first + first->run;
    const uint32_t options = state->place->options;
    const kp_entry *alike = first;
    for (const kp_entry *limit = end; alike < limit;) {
        const kp_entry *middle = alike + (limit - alike) / 2;
        if (middle->options < options)
            alike = middle + 1;
        else
            limit = middle;
    }
    for (; alike < end && alike->options == options; alike++)
        consider(state, alike, base);
    if (state->distance > base + (double)OTHER_OPTION)
        for (const kp_entry *entry = first; entry < end; entry++)
            consider(state, entry, base);
}

const kp_entry *kp_table_nearest(const kp_pick_table *table, const kp_op *op,
                                 const kp_gpu_model *gpu, const kp_place *place, const bool *tried)
{
    search state = {place, tried, NULL, (double)INFINITY};
    const size_t *const starts = &table->starts[kp_op_index(op)];
    const kp_entry *const begin = table->entries + starts[0];
    const kp_entry *const end = table->entries + starts[1];
    /* This GPU's own picks first: if one serves, the others need not be read. */
    for (int own = 1; own >= 0 && !state.best; own--)
        for (const kp_entry *first = begin; first < end; first += first->run) {
            const double base = gpu_distance(first->pick, gpu);
            if ((base == 0) == own && base < state.distance)
                search_run(&state, first, base);
        }
    return state.best;
}
