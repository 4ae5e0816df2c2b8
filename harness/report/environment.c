/* The foot of the page: what is needed to repeat the run, and the limits that it measured. */
#include "harness/report/sections.h"

#include "harness/report/units.h"
#include "harness/support/memory.h"

#include <stdlib.h>

typedef struct {
    const char *key, *label, *unit;
    double divisor; /* 0 for a fact that is shown as it stands */
} fact;

static const fact environment_facts[] = {
    {"gpu", "GPU", "", 0},
    {"backend", "Back end", "", 0},
    {"sm", "Architecture (sm)", "", 0},
    {"multiprocessors", "Multiprocessors", "", 0},
    {"l2_bytes", "L2 cache", " MiB", 0x1p20},
    {"memory_bytes", "Memory", " GiB", 0x1p30},
    {"sm_clock_mhz", "SM clock", " MHz", 1},
    {"memory_clock_mhz", "Memory clock", " MHz", 1},
    {"power_limit_w", "Power limit", " W", 1},
    {"driver", "Driver", "", 0},
    {"cuda_runtime", "CUDA runtime", "", 0},
    {"compiler", "Compiler", "", 0},
    {"kernproof", "kernproof", "", 0},
    {"commit", "Commit", "", 0},
    {"utc", "Started", "", 0},
    {"wall_s", "Wall time", " s", 1},
    {"suite", "Suite", "", 0},
    {"seed", "Seed", "", 0},
};

static const fact limit_facts[] = {
    {"read_gb_s", "Read", " GB/s", 1},
    {"write_gb_s", "Write", " GB/s", 1},
    {"copy_gb_s", "Copy", " GB/s", 1},
    {"fp32_per_s", "fp32", " × 10¹² a second", 1e12},
    {"fp64_per_s", "fp64", " × 10¹² a second", 1e12},
    {"exp_per_s", "exp", " × 10¹² a second", 1e12},
    {"gathers_per_s", "Gathers", " × 10⁹ a second", 1e9},
    {"atomics_per_s", "Atomics", " × 10⁹ a second", 1e9},
    {"launch_us", "Empty launch", " µs", 1},
};

static void write_facts(FILE *out, const cJSON *object, const fact *facts, size_t count)
{
    for (const fact *f = facts; f < facts + count; f++) {
        const cJSON *value = kp_json_get(object, f->key);
        if (!value || cJSON_IsNull(value))
            continue;
        char *text = kp_json_scalar_text(value);
        kp_html(out, "<div><dt>%s</dt><dd>%s%s</dd></div>\n", f->label,
                f->divisor > 0 ? kp_show_number(value->valuedouble / f->divisor).text : text,
                f->unit);
        free(text);
    }
}

void kp_write_environment(kp_page *page, const kp_machine *machine)
{
    FILE *out = page->out;
    const cJSON *environment = machine->latest.environment;
    kp_html(out, "<section><h2>Environment <small>of %s</small></h2><dl class=\"facts\">\n",
            machine->name);
    write_facts(out, environment, environment_facts, KP_COUNT(environment_facts));
    const cJSON *plugins = kp_json_get(environment, "plugins");
    const cJSON *plugin = NULL;
    cJSON_ArrayForEach (plugin, plugins)
        kp_html(out, "<div><dt>Plugin</dt><dd>%s <small>%s</small></dd></div>\n",
                kp_json_text(plugin, "name", ""), kp_json_text(plugin, "digest", ""));
    fputs("</dl>\n", out);
    if (kp_json_text(environment, "command", NULL))
        kp_html(out, "<pre>%s</pre>\n", kp_json_text(environment, "command", ""));
    if (kp_json_get(environment, "limits")) {
        fputs("<h3>Limits, as this run measured them</h3><dl class=\"facts\">\n", out);
        write_facts(out, kp_json_get(environment, "limits"), limit_facts, KP_COUNT(limit_facts));
        fputs("</dl>\n", out);
    }
    fputs("</section>\n", out);
}
