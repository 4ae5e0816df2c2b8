/* kernproof list: the catalog, as JSON or as text made from that JSON. */
#include "harness/catalog/describe.h"
#include "harness/cli/commands.h"
#include "harness/cli/shared_options.h"
#include "harness/support/utf8.h"
#include "harness/terminal/table.h"

#include <stdlib.h>

#define EACH(item, owner, key)                                                     \
    for (const cJSON *item = cJSON_GetArrayItem(kp_json_get(owner, key), 0); item; \
         item = item->next)

static const char *text(const cJSON *item, const char *key)
{
    return kp_json_text(item, key, "");
}

/* The array's elements, or with `key` that member of each. The caller frees it. */
static char *joined(const cJSON *owner, const char *array, const char *key)
{
    char *all = kp_format("%s", "");
    EACH(item, owner, array)
    {
        char *one = kp_json_scalar_text(key ? kp_json_get(item, key) : item);
        kp_append(&all, "%s%s", *all ? ", " : "", one);
        free(one);
    }
    return all;
}

static void print_brief(const cJSON *op)
{
    char *variants = joined(op, "variants", "name");
    kp_print_line(stdout, "%-28s %s", text(op, "name"), text(op, "summary"));
    kp_print_line(stdout, "%-28s variants: %s", "", variants);
    free(variants);
}

static void print_params(const cJSON *op)
{
    puts("\nParameters, with their defaults:");
    EACH(param, op, "params")
    {
        char *initial = kp_json_scalar_text(kp_json_get(param, "default"));
        char *setting = kp_format("%s=%s", text(param, "name"), initial);
        char *range = kp_json_get(param, "choices")
                          ? joined(param, "choices", NULL)
                          : kp_format("%.15g to %.15g", kp_json_number(param, "min"),
                                      kp_json_number(param, "max"));
        kp_print_line(stdout, "  %-24s %s (%s)", setting, text(param, "help"), range);
        free(range);
        free(setting);
        free(initial);
    }
}

static void print_variants(const cJSON *op)
{
    puts("\nVariants:");
    EACH(variant, op, "variants")
    {
        kp_print_line(stdout, "  %-24s %s%s", text(variant, "name"), text(variant, "summary"),
                      kp_json_flag(variant, "deterministic") ? "" : " (not deterministic)");
        EACH(knob, variant, "knobs")
        {
            char *values = joined(knob, "values", NULL);
            kp_print_line(stdout, "  %-24s knob %s: %s", "", text(knob, "name"), values);
            free(values);
        }
        EACH(defect, variant, "defects")
        kp_print_line(stdout, "  %-24s known defect %s: %s", "", text(defect, "name"),
                      text(defect, "description"));
    }
}

static void print_full(const cJSON *op)
{
    kp_print_line(stdout, "%s: %s", text(op, "name"), text(op, "summary"));
    print_params(op);
    puts("\nTensors:");
    EACH(tensor, op, "tensors")
    kp_print_line(stdout, "  %-24s %-3s %-12s %s", text(tensor, "name"), text(tensor, "direction"),
                  text(tensor, "dtype"), text(tensor, "help"));
    print_variants(op);
    puts("\nCases:");
    EACH(use_case, op, "cases")
    {
        char *uses = joined(use_case, "uses", NULL);
        kp_print_line(stdout, "  %-24s %s (%s)", text(use_case, "name"), text(use_case, "settings"),
                      uses);
        free(uses);
    }
}

static void list(const kp_catalog *catalog, const char *name, bool as_json, kp_error *error)
{
    const kp_op *only = name ? kp_find_op(catalog, name, error) : NULL;
    if (name && !only)
        return;
    cJSON *root = cJSON_CreateObject();
    cJSON *operations = cJSON_AddArrayToObject(root, "operations");
    for (const kp_op *op = catalog->ops; op < catalog->ops + catalog->count; op++)
        if (!only || op == only)
            cJSON_AddItemToArray(operations, kp_describe_op(op));

    if (as_json) {
        char *json = cJSON_Print(root);
        /* A plugin's descriptions may hold any bytes. cJSON has escaped the controls among them. */
        kp_replace_unprintable(json, "\n\t");
        puts(json);
        free(json);
    } else {
        EACH(op, root, "operations")
        (only ? print_full : print_brief)(op);
    }
    cJSON_Delete(root);
}

void kp_command_list(int argc, char **argv, kp_error *error)
{
    kp_parser parser = {
        .usage = "list [OP] [--json]",
        .about =
            "Lists the operations and their variants; for one operation, also its parameters,\n"
            "tensors and cases.\n",
        .example = "  kernproof list sh_forward\n",
        .max_operands = 1,
    };
    kp_session session = kp_session_defaults(KP_CHECK);
    bool as_json = false;
    KP_OPTION(&parser, "json", .help = "print everything, as JSON", .flag = &as_json);
    kp_add_catalog_options(&parser, &session);
    if (kp_parse_options(&parser, argc, argv, error) && kp_session_open_catalog(&session, error))
        list(&session.supervisor.catalog, parser.operands.count ? parser.operands.items[0] : NULL,
             as_json, error);
    kp_session_close(&session);
    kp_parser_free(&parser);
}
