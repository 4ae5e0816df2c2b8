/* kernproof new: writes a plugin to start from. */
#include "harness/cli/commands.h"
#include "harness/cli/options.h"
#include "harness/plugin/skeleton.h"
#include "harness/plugin/starter.h"
#include "harness/support/files.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

static bool is_identifier(const char *name)
{
    bool valid = isalpha((unsigned char)*name) && strlen(name) <= 64;
    for (; *name; name++)
        valid = valid && (isalnum((unsigned char)*name) || *name == '_');
    return valid;
}

static char *starter(const kp_catalog *catalog, const char *op_name, const char *name, bool empty,
                     kp_error *error)
{
    const kp_op *op = kp_find_op(catalog, op_name ? op_name : name, op_name ? error : NULL);
    if (op_name && !op)
        return NULL;
    if (!is_identifier(name))
        kp_set_error(error, KP_EXIT_USAGE,
                     "\"%s\" is no name: use a letter, then letters, digits and _", name);
    else if (op &&
             (!op_name || kp_find_variant(op, name, NULL) >= 0 || strcmp(name, "reference") == 0))
        kp_set_error(error, KP_EXIT_USAGE, "the name %s is taken: choose another", name);
    else if (!op)
        return kp_operation_starter(name);
    else
        return empty ? kp_variant_skeleton(op, name) : kp_variant_starter(op, name, error);
    return NULL;
}

static void write_starter(const char *op_name, const char *name, bool empty, kp_error *error)
{
    kp_catalog catalog = {0};
    char *text = kp_catalog_open(&catalog, NULL, error)
                     ? starter(&catalog, op_name, name, empty, error)
                     : NULL;
    char *path = kp_format("%s.cu", name);
    if (text && access(path, F_OK) == 0)
        kp_set_error(error, KP_EXIT_USAGE, "%s exists already: move it, or choose another name",
                     path);
    else if (text && kp_write_file(path, text, strlen(text), error))
        printf("Wrote %s. Next: kernproof check --plugin %s --op %s%s%s\n", path, path,
               op_name ? op_name : name, op_name ? " --variant " : "", op_name ? name : "");
    free(path);
    free(text);
    kp_catalog_free(&catalog);
}

void kp_command_new(int argc, char **argv, kp_error *error)
{
    kp_parser parser = {
        .usage = "new variant OP NAME [--empty] | new operation NAME",
        .about =
            "Writes NAME.cu, a plugin that compiles and passes as it stands: a copy of one of the\n"
            "operation's variants, or a small operation with its reference and two variants.\n",
        .example = "  kernproof new variant sh_forward mine\n"
                   "  kernproof run --plugin mine.cu --op sh_forward\n",
        .kinds = "variant|operation",
        .min_operands = 2,
        .max_operands = 3,
    };
    bool empty = false;
    KP_OPTION(&parser, "empty", NULL, "a variant whose kernel only names the tensors and shapes",
              .flag = &empty);
    if (kp_parse_options(&parser, argc, argv, error)) {
        char *const *words = parser.operands.items;
        if (strcmp(words[0], "variant") == 0 && parser.operands.count == 3)
            write_starter(words[1], words[2], empty, error);
        else if (strcmp(words[0], "operation") == 0 && parser.operands.count == 2 && !empty)
            write_starter(NULL, words[1], false, error);
        else
            kp_set_error(error, KP_EXIT_USAGE, "Usage: kernproof %s", parser.usage);
    }
    kp_parser_free(&parser);
}
