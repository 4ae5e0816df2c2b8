#include "harness/cli/commands.h"
#include "harness/cli/gate.h"
#include "harness/results/keys.h"

static void export_file(const char *path, const kp_exports *exports, kp_error *error)
{
    kp_results results = {0};
    kp_row_index unique = {0};
    if (kp_results_load(&results, path, error) && kp_check_exports(exports, path, error) &&
        kp_index_rows(&unique, &results, kp_json_get(results.json, "operations"), path, error) &&
        kp_export(exports, &results, NULL, error) && !results.complete)
        kp_say("%s is incomplete, as its run was interrupted", path);
    kp_row_index_free(&unique);
    kp_results_free(&results);
}

void kp_command_export(int argc, char **argv, kp_error *error)
{
    kp_parser parser = {
        .usage = "export RESULTS [--markdown FILE] [--junit FILE] [--csv FILE] [--benchmark FILE]",
        .about = "Writes a results file in the formats that other tools read.\n",
        .example = "  kernproof export kernproof-out/results.json --csv /dev/stdout\n",
        .min_operands = 1,
        .max_operands = 1};
    kp_exports exports = {0};
    kp_add_export_options(&parser, &exports);
    if (kp_parse_options(&parser, argc, argv, error)) {
        if (exports.markdown || exports.junit || exports.csv || exports.benchmark)
            export_file(parser.operands.items[0], &exports, error);
        else
            kp_set_error(error, KP_EXIT_USAGE, "name a format. Usage: kernproof %s", parser.usage);
    }
    kp_parser_free(&parser);
}
