#include "library/registry.h"

#include "library/arguments.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static kp_known_op ops[KP_LIBRARY_MAX_OPS]; /* by name */
static size_t op_count;

static int name_order(const void *name, const void *op)
{
    return strcmp(name, ((const kp_known_op *)op)->operation->name);
}

static kp_known_op *find(const char *name)
{
    return bsearch(name, ops, op_count, sizeof *ops, name_order);
}

int kp_registry_variant(const kp_known_op *op, const char *name)
{
    for (size_t i = 0; name && i < op->variant_count; i++)
        if (strcmp(kp_either_build(&op->variants[i])->name, name) == 0)
            return (int)i;
    return -1;
}

/* Sorted by insertion, as qsort may allocate. */
static void add_operation(const kp_operation *operation)
{
    assert(op_count < KP_LIBRARY_MAX_OPS);
    size_t at = op_count++;
    for (; at > 0 && name_order(operation->name, &ops[at - 1]) < 0; at--)
        ops[at] = ops[at - 1];
    ops[at] = (kp_known_op){.operation = operation};
    for (const kp_tensor *tensor = operation->tensors; tensor->name; tensor++)
        ops[at].ragged |= tensor->structure;
    for (size_t p = 0; operation->params[p].name; p++)
        ops[at].choices[p] = kp_argument_choices(&operation->params[p]);
}

static bool may_fail_on_data(const kp_variant *variant)
{
    for (const kp_defect *defect = variant->defects; defect && defect->name; defect++)
        if (!defect->by_parameters)
            return true;
    return false;
}

static void add_variant(const kp_variant *variant)
{
    kp_known_op *op = find(variant->op);
    if (!op || variant->synchronises || may_fail_on_data(variant))
        return;
    const int known = kp_registry_variant(op, variant->name);
    assert(known >= 0 || op->variant_count < KP_LIBRARY_MAX_VARIANTS);
    kp_builds *builds = &op->variants[known >= 0 ? (size_t)known : op->variant_count++];
    *(variant->kind == KP_KIND_CUDA_VARIANT ? &builds->cuda : &builds->emu) = variant;
}

/* How many variants this one improves on, directly or through others. */
static size_t rung(const kp_known_op *op, const kp_builds *builds)
{
    size_t steps = 0;
    for (const char *below = kp_either_build(builds)->improves_on;
         below && steps < KP_LIBRARY_MAX_VARIANTS; steps++) {
        const int next = kp_registry_variant(op, below);
        below = next < 0 ? NULL : kp_either_build(&op->variants[next])->improves_on;
    }
    return steps;
}

static void rank_variants(kp_known_op *op)
{
    for (size_t i = 1; i < op->variant_count; i++)
        for (kp_builds *at = &op->variants[i]; at > op->variants && rung(op, at) > rung(op, at - 1);
             at--) {
            const kp_builds lower = at[-1];
            at[-1] = at[0];
            at[0] = lower;
        }
}

static kp_kind kind_of(const void *descriptor)
{
    return ((const kp_descriptor *)descriptor)->kind;
}

static void build_index(void)
{
    const void *const *const begin = __start_kp_descriptors;
    const void *const *const end = __stop_kp_descriptors;
    for (const void *const *at = begin; at != end; at++)
        if (kind_of(*at) == KP_KIND_OPERATION)
            add_operation(*at);
    for (const void *const *at = begin; at != end; at++)
        if (kind_of(*at) == KP_KIND_CUDA_VARIANT || kind_of(*at) == KP_KIND_EMU_VARIANT)
            add_variant(*at);
    for (size_t i = 0; i < op_count; i++) {
        ops[i].index = i;
        rank_variants(&ops[i]);
    }
}

const kp_known_op *kp_registry_find(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_index);
    return name ? find(name) : NULL;
}
