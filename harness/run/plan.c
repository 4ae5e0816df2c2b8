#include "harness/run/plan.h"

#include "harness/audit/sweep.h"
#include "harness/check/buffers.h"
#include "harness/run/expand.h"
#include "harness/run/many_rows.h"
#include "harness/support/digest.h"
#include "harness/support/memory.h"
#include "harness/tensors/infer.h"

#include <stdlib.h>

typedef struct {
    kp_plan *plan;
    const kp_selection *selection;
    const kp_settings *settings;
    const kp_names *names;
    kp_memory_limits memory;
    const kp_op *op;
    size_t op_index, first_job;
    kp_sources sources;
    kp_error misfit; /* why the first dropped case did not fit the user's files or values */
} planner;

const char *kp_suite_name(const kp_selection *selection, kp_backend_id backend)
{
    if (selection->suite)
        return selection->suite;
    return kp_backend_type_of(backend)->on_gpu ? "standard" : "smoke";
}

static bool is_suite(const planner *p, const char *name)
{
    return strcmp(kp_suite_name(p->selection, p->settings->backend), name) == 0;
}

static uint32_t wanted_uses(const planner *p)
{
    /* A case that is asked for by name is looked for in every suite. */
    const kp_strings *named = &p->selection->cases;
    bool by_name = named->count > 0 && !p->selection->suite;
    for (size_t i = 0; i < named->count; i++)
        by_name = by_name && !strpbrk(named->items[i], "*?[");
    if (by_name)
        return UINT32_MAX;
    const bool smoke = is_suite(p, "smoke");
    if (p->settings->mode == KP_CHECK)
        return KP_SMOKE | KP_EDGE | (smoke ? 0U : KP_BIG_EDGE);
    if (p->settings->mode == KP_AUDIT)
        return KP_SMOKE | KP_REGIME | (smoke ? 0U : KP_STANDARD);
    if (smoke)
        return KP_SMOKE;
    return KP_STANDARD | (is_suite(p, "full") ? KP_SWEEP : 0U);
}

/* Of the cases with one name, those of the default suite go before the others. */
static bool is_shadowed(const planner *p, const kp_case *use_case, uint32_t uses)
{
    kp_selection unnamed = *p->selection;
    unnamed.cases = (kp_strings){0};
    planner plain = *p;
    plain.selection = &unnamed;
    const uint32_t usual = wanted_uses(&plain);
    for (size_t c = 0; uses == UINT32_MAX && !(use_case->uses & usual) && c < p->op->case_count;
         c++)
        if (p->op->cases[c].uses & usual && strcmp(p->op->cases[c].name, use_case->name) == 0)
            return true;
    return false;
}

static bool is_same_work(const planner *p, const kp_job *a, const kp_job *b)
{
    for (size_t i = 0; i < p->op->param_count; i++)
        if (a->values.of[i] != b->values.of[i])
            return false;
    return a->sweep == b->sweep &&
           p->op->cases[a->use_case].misaligned == p->op->cases[b->use_case].misaligned;
}

static void add_job(const planner *p, const kp_job *job)
{
    kp_plan *plan = p->plan;
    for (kp_job *earlier = plan->jobs + p->first_job; earlier < plan->jobs + plan->count;
         earlier++) {
        if (!is_same_work(p, earlier, job))
            continue;
        for (size_t v = 0; v < KP_MAX_VARIANTS; v++)
            earlier->variants[v] = earlier->variants[v] || job->variants[v];
        return;
    }
    plan->jobs = kp_grow(plan->jobs, plan->count, sizeof *plan->jobs);
    plan->jobs[plan->count++] = *job;
}

static bool select_variants(const planner *p, int64_t tile, kp_job *job)
{
    bool any = false;
    for (size_t v = 0; v < p->op->variant_count; v++) {
        const kp_variant *about = &p->op->variants[v].about;
        job->variants[v] =
            (!tile || about->tile == tile) && kp_matches(&p->selection->variants, about->name);
        any = any || job->variants[v];
    }
    return any;
}

static void add_sweep(const planner *p, const kp_job *job)
{
    kp_job sweep = *job;
    sweep.sweep = true;
    if (p->settings->mode == KP_AUDIT && p->op->cases[job->use_case].uses & KP_SMOKE &&
        job->optional && kp_sweep_values(p->op, is_suite(p, "full"), &sweep.values))
        add_job(p, &sweep);
}

/* A plugin is what the user came to check, and may refuse the first of a smoke case's combinations.
 * The built-in variants take only that one, and only what is quick on this back end. */
static void add_many_rows(const planner *p, const kp_job *smoke, size_t combination)
{
    enum { PLUGIN_COMBINATIONS = 4 };
    static const int64_t per_block[] = {1, 256, 1024};
    const kp_op *op = p->op;
    const size_t sizes = is_suite(p, "smoke") ? 1 : KP_COUNT(per_block);
    const bool on_gpu = kp_backend_type_of(p->settings->backend)->on_gpu;
    for (size_t i = 0; smoke->optional && combination < PLUGIN_COMBINATIONS && i < sizes; i++)
        for (size_t param = 0; param < op->param_count; param++) {
            const bool quick =
                on_gpu ? i < 2 : i == 0 && !op->ragged && (int)param == kp_first_size(op);
            kp_job job = *smoke;
            for (size_t v = 0; v < op->variant_count && (combination > 0 || !quick); v++)
                job.variants[v] = job.variants[v] && kp_is_from_plugin(&op->variants[v]);
            if (memchr(job.variants, true, sizeof job.variants) &&
                kp_many_rows_job(&job, op, param, per_block[i], on_gpu))
                add_job(p, &job);
        }
}

static bool plan_case(planner *p, size_t c, bool many_rows, kp_error *error)
{
    const kp_op *op = p->op;
    const kp_strings *sets = &p->selection->sets;
    kp_axes axes = {0};
    bool fixed[KP_MAX_PARAMS] = {false};
    bool ok = kp_axes_set_case(&axes, op, &op->cases[c], error);
    bool optional = p->names->inputs.count == 0;
    bool valid = true;
    for (size_t i = 0; ok && valid && i < sets->count; i++) {
        /* A value that one operation refuses may suit another. */
        const int param = kp_axes_set(&axes, op, sets->items[i], &p->misfit);
        valid = param >= 0;
        if (valid) {
            fixed[param] = true;
            optional = optional && op->params[param].type != KP_PARAM_SIZE;
        }
    }
    const double size = valid ? kp_axes_size(&axes) : 0;
    if (ok && size + (double)(p->plan->count - p->first_job) > KP_MAX_COMBINATIONS)
        ok = kp_fail(error, KP_EXIT_USAGE, "%s would have over %d cases: select fewer values",
                     op->about.name, KP_MAX_COMBINATIONS);

    for (size_t i = 0; ok && i < (size_t)size; i++) {
        kp_job job = {.op = p->op_index, .use_case = c, .optional = optional};
        kp_error misfit;
        job.tile = kp_axes_pick(&axes, op, i, &job.values);
        if (!select_variants(p, job.tile, &job))
            continue;
        if (many_rows) {
            add_many_rows(p, &job, i);
        } else if (kp_infer_values(op, &p->sources, NULL, fixed, p->settings->seed, &job.values,
                                   &misfit)) {
            add_job(p, &job);
            add_sweep(p, &job);
        } else if (!p->misfit.code) {
            p->misfit = misfit;
        }
    }
    kp_axes_free(&axes);
    return ok;
}

/* The worker would refuse the same cases, but only after the files were read for their digests. */
static bool check_room(const planner *p, kp_error *error)
{
    bool ok = true;
    for (size_t i = p->first_job; ok && i < p->plan->count; i++) {
        kp_instance instance;
        ok = kp_instance_shape(&instance, p->op, &p->plan->jobs[i].values, &p->sources,
                               p->settings->seed, error) &&
             kp_buffers_fits(p->memory, &instance, 0, error);
        kp_instance_free(&instance);
    }
    return ok;
}

static bool plan_op(planner *p, kp_error *error)
{
    const kp_op *op = p->op;
    uint32_t uses = wanted_uses(p);
    /* An operation with no timing workload of its own, as a plugin's may be, runs its small one. */
    uint32_t declared = 0;
    for (size_t c = 0; c < op->case_count; c++)
        declared |= op->cases[c].uses;
    if (!(declared & uses))
        uses |= KP_SMOKE;

    p->first_job = p->plan->count;
    bool ok = kp_sources_open(&p->sources, op, &p->names->inputs, error);
    for (size_t c = 0; ok && c < op->case_count; c++)
        if (op->cases[c].uses & uses && kp_matches(&p->selection->cases, op->cases[c].name) &&
            !is_shadowed(p, &op->cases[c], uses))
            ok = plan_case(p, c, false, error);
    size_t smoke = 0;
    while (smoke < op->case_count && !(op->cases[smoke].uses & KP_SMOKE))
        smoke++;
    if (ok && p->settings->mode == KP_CHECK && smoke < op->case_count &&
        kp_matches(&p->selection->cases, KP_MANY_ROWS))
        ok = plan_case(p, smoke, true, error);
    if (ok && p->names->inputs.count)
        ok = check_room(p, error);
    kp_sources_close(&p->sources);
    return ok;
}

/* This reads the files whole, so it comes after every operation has been planned. */
static bool describe_inputs(kp_plan *plan, const kp_catalog *catalog, const kp_strings *files,
                            kp_error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && files->count && i < plan->count; i++) {
        const kp_op *op = &catalog->ops[plan->jobs[i].op];
        if (kp_json_get(plan->inputs, op->about.name))
            continue;
        kp_sources sources;
        ok = kp_sources_open(&sources, op, files, error);
        if (ok) {
            kp_sources_note_conversions(&sources, op, &plan->jobs[i].values);
            kp_json_set(plan->inputs, op->about.name, kp_sources_json(&sources, op));
        }
        kp_sources_close(&sources);
    }
    return ok;
}

/* By names, not positions, which depend on what else the catalog holds. */
static uint64_t digest_jobs(const kp_plan *plan, const kp_catalog *catalog)
{
    uint64_t digest = 0;
    for (const kp_job *job = plan->jobs; job < plan->jobs + plan->count; job++) {
        const kp_op *op = &catalog->ops[job->op];
        char *text = kp_format("%s\n%s\n%s\n%d", kp_digest_hex(digest).text, op->about.name,
                               op->cases[job->use_case].name, job->sweep);
        for (size_t i = 0; i < op->param_count; i++)
            kp_append(&text, "\n%s=%.17g", op->params[i].name, job->values.of[i]);
        for (size_t v = 0; v < op->variant_count; v++)
            if (job->variants[v])
                kp_append(&text, "\n%s", op->variants[v].about.name);
        digest = kp_digest_text(text);
        free(text);
    }
    return digest;
}

static void keep_shard(kp_plan *plan, const kp_selection *selection)
{
    size_t kept = 0;
    for (size_t i = (size_t)selection->shard - 1; i < plan->count; i += (size_t)selection->shards)
        plan->jobs[kept++] = plan->jobs[i];
    plan->count = kept;
}

bool kp_plan_make(kp_plan *plan, const kp_catalog *catalog, const kp_selection *selection,
                  const kp_settings *settings, const kp_names *names, kp_memory_limits memory,
                  kp_error *error)
{
    *plan = (kp_plan){.inputs = cJSON_CreateObject()};
    if (!kp_check_selection(catalog, selection, names, error))
        return false;
    planner p = {.plan = plan,
                 .selection = selection,
                 .settings = settings,
                 .names = names,
                 .memory = memory};
    kp_strings left_out = {0};
    kp_error first_misfit = {0};
    bool ok = true;
    for (; ok && p.op_index < catalog->count; p.op_index++) {
        p.op = &catalog->ops[p.op_index];
        p.misfit = (kp_error){0};
        if (!kp_selects_op(selection, names, p.op))
            continue;
        ok = plan_op(&p, error);
        if (plan->count > p.first_job || !p.misfit.code)
            continue;
        kp_strings_add(&left_out, p.misfit.message);
        first_misfit = first_misfit.code ? first_misfit : p.misfit;
    }
    for (size_t i = 0; ok && plan->count && i < left_out.count; i++)
        kp_say("left out: %s", left_out.items[i]);
    kp_strings_free(&left_out);

    if (ok && plan->count == 0 && first_misfit.code)
        return kp_fail(error, first_misfit.code, "%s", first_misfit.message);
    if (ok && plan->count == 0)
        return kp_fail(error, KP_EXIT_USAGE,
                       "the selection matches nothing in the %s suite: see kernproof list",
                       kp_suite_name(selection, settings->backend));
    if (ok && selection->shards) {
        plan->digest = digest_jobs(plan, catalog);
        keep_shard(plan, selection);
    }
    return ok && describe_inputs(plan, catalog, &names->inputs, error);
}

void kp_plan_free(kp_plan *plan)
{
    free(plan->jobs);
    cJSON_Delete(plan->inputs);
    *plan = (kp_plan){0};
}
