/* The foot of the page: what is needed to repeat the run, and the peak rates that it measured. */
#include "harness/report/sections.h"

#include "harness/summary/facts.h"

#include <stdlib.h>

static void write_facts(FILE *out, const cJSON *object, const kp_fact *facts)
{
    for (const kp_fact *fact = facts; fact->key; fact++) {
        char *text = kp_fact_text(fact, object);
        if (text)
            kp_html(out, "<div><dt>%s</dt><dd>%s</dd></div>\n", fact->label, text);
        free(text);
    }
}

void kp_write_environment(kp_page *page, const kp_machine *machine)
{
    FILE *out = page->out;
    const cJSON *environment = machine->latest.environment;
    kp_html(out, "<section><h2>Environment <small>of %s</small></h2><dl class=\"facts\">\n",
            machine->name);
    write_facts(out, environment, kp_environment_facts);
    const cJSON *plugins = kp_json_get(environment, "plugins");
    const cJSON *plugin = NULL;
    cJSON_ArrayForEach (plugin, plugins)
        kp_html(out, "<div><dt>Plugin</dt><dd>%s <small>%s</small></dd></div>\n",
                kp_json_text(plugin, "name", ""), kp_json_text(plugin, "digest", ""));
    fputs("</dl>\n", out);
    if (kp_json_text(environment, "command", NULL))
        kp_html(out, "<pre>%s</pre>\n", kp_json_text(environment, "command", ""));
    if (kp_json_get(environment, "limits")) {
        fputs("<h3>Peak rates, as this run measured them</h3><dl class=\"facts\">\n", out);
        write_facts(out, kp_json_get(environment, "limits"), kp_limit_facts);
        fputs("</dl>\n", out);
    }
    fputs("</section>\n", out);
}
