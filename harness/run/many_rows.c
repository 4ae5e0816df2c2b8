#include "harness/run/many_rows.h"

#include "harness/support/host.h"

#include <stdlib.h>

/* A multiple of the usual tiles, so that few variants refuse it. */
enum { MOST_BLOCKS = 65535, ROWS = MOST_BLOCKS + 1 + 256 };

static const struct {
    double other_sizes, bytes, operations;
} limits[] = {[false] = {8, 0x1p27, 0x1p26}, [true] = {64, 0x1p30, 0x1p30}}; /* on a GPU? */

bool kp_many_rows_job(kp_job *job, const kp_op *op, size_t param, int64_t per_block, bool on_gpu)
{
    const kp_param *size = &op->params[param];
    /* A ragged tensor's shape is known only once it has been made, however large it is. */
    if (size->type != KP_PARAM_SIZE || size->max <= MOST_BLOCKS * (double)per_block ||
        (op->ragged && per_block > 1))
        return false;
    for (size_t p = 0; p < op->param_count; p++)
        if (op->params[p].type == KP_PARAM_SIZE)
            job->values.of[p] =
                fmax(fmin(job->values.of[p], limits[on_gpu].other_sizes), op->params[p].min);
    job->values.of[param] = fmax(fmin(ROWS * (double)per_block, size->max), size->min);
    job->many_rows = true;
    job->rows_param = param;
    return true;
}

/* A kernel may rightly hold a row in shared memory, so a row's length is not made large. */
static bool sets_a_row_length(const kp_instance *instance, size_t param)
{
    const kp_op *op = instance->op;
    void *args = kp_args_copy(op, instance->args);
    kp_args_set(&op->params[param], args, 2 * kp_args_get(&op->params[param], args) + 1);
    bool sets = false;
    for (size_t t = 0; t < op->tensor_count; t++) {
        const kp_shape *shape = &instance->tensors[t].shape;
        const int last = shape->rank - 1;
        sets = sets || (last > 0 && op->about.shape(args, (int)t).dims[last] != shape->dims[last]);
    }
    free(args);
    return sets;
}

static bool counts_rows(const kp_instance *instance, size_t param)
{
    const kp_op *op = instance->op;
    if (!sets_a_row_length(instance, param))
        return true;
    /* Where every size is a last extent, as in a planar layout, the first one counts the items. */
    for (size_t p = 0; p < op->param_count; p++)
        if (op->params[p].type == KP_PARAM_SIZE && !sets_a_row_length(instance, p))
            return false;
    return (int)param == kp_first_size(op);
}

bool kp_many_rows_suits(const kp_job *job, const kp_instance *instance, const kp_backend *backend)
{
    double bytes = 0;
    for (size_t t = 0; t < instance->op->tensor_count; t++)
        bytes += (double)instance->tensors[t].bytes;
    const kp_op *op = instance->op;
    const char *size = op->params[job->rows_param].name;
    return bytes <= limits[backend->gpu != NULL].bytes && counts_rows(instance, job->rows_param) &&
           !(kp_host.many_rows_refusal &&
             kp_host.many_rows_refusal(op->about.name, instance->args, size));
}

bool kp_many_rows_is_cheap(const kp_instance *instance, const kp_backend *backend)
{
    const kp_work work = kp_instance_work(instance);
    return work.fp32 + work.fp64 + work.exps + work.gathers + work.atomics <=
           limits[backend->gpu != NULL].operations;
}
