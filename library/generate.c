/* Run by the build: writes kernproof/functions.h, the typed functions of every operation that is
 * linked to it. */
#include "library/arguments.h"

#include <stdio.h>
#include <string.h>

static const char *fault_of(const kp_op *op)
{
    if (!op->about.header)
        return "names no .header";
    if (op->about.args_size > sizeof(kp_any_args))
        return "has arguments that kp_any_args cannot hold";
    return op->ragged && !op->about.checksum ? "has a `structure` input, but no .checksum" : NULL;
}

static bool is_first_with_header(const kp_catalog *catalog, size_t op)
{
    for (size_t i = 0; i < op; i++)
        if (strcmp(catalog->ops[i].about.header, catalog->ops[op].about.header) == 0)
            return false;
    return true;
}

static bool write_functions(FILE *stream)
{
    fputs("/* Generated from the operations' descriptions. Include kernproof/library.h. */\n",
          stream);
    const kp_catalog *catalog = kp_linked_catalog();
    for (size_t i = 0; i < catalog->count; i++) {
        const kp_operation *about = &catalog->ops[i].about;
        const char *fault = fault_of(&catalog->ops[i]);
        if (fault) {
            fprintf(stderr, "%s %s\n", about->name, fault);
            return false;
        }
        if (is_first_with_header(catalog, i))
            fprintf(stream, "\n#include \"%s\"\n", about->header);
        fprintf(stream, "\n/* %s */\nKP_DEFINE_FUNCTIONS(%s)\n", about->summary, about->name);
    }
    if (catalog->count == 0)
        fputs("no operation is linked in\n", stderr);
    return catalog->count > 0;
}

int main(int argc, char **argv)
{
    FILE *stream = argc == 2 ? fopen(argv[1], "w") : NULL;
    if (!stream) {
        fputs("usage: generate FILE, which must be writable\n", stderr);
        return 1;
    }
    const bool written = write_functions(stream);
    if (fclose(stream) == 0 && written)
        return 0;
    remove(argv[1]);
    return 1;
}
