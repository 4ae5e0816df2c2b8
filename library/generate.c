/* Run by the build: writes kernproof/functions.h, the typed functions of every operation that is
 * linked to it. */
#include "library/registry.h"

#include <stdio.h>
#include <string.h>

static const kp_operation *operation_at(const void *const *listed)
{
    return ((const kp_descriptor *)*listed)->kind == KP_KIND_OPERATION ? *listed : NULL;
}

static size_t word_count(const char *words)
{
    size_t count = words != NULL;
    for (; words && *words; words++)
        count += *words == ' ';
    return count;
}

static bool fits(const kp_operation *operation, size_t position)
{
    size_t params = 0;
    bool few_choices = true;
    for (; operation->params[params].name; params++)
        few_choices &= word_count(operation->params[params].choices) <= KP_LIBRARY_MAX_CHOICES;
    size_t tensors = 0;
    while (operation->tensors[tensors].name)
        tensors++;
    if (operation->header && few_choices && position < KP_LIBRARY_MAX_OPS &&
        params <= KP_LIBRARY_MAX_PARAMS && tensors <= KP_LIBRARY_MAX_TENSORS &&
        operation->args_size <= KP_LIBRARY_MAX_ARGS_BYTES)
        return true;
    fprintf(stderr, "%s names no header, or is past a limit in library/registry.h\n",
            operation->name);
    return false;
}

static bool write_functions(FILE *stream)
{
    fputs("/* Generated from the operations' descriptions. Include kernproof/library.h. */\n",
          stream);
    const char *header = "";
    size_t count = 0;
    for (const void *const *at = __start_kp_descriptors; at != __stop_kp_descriptors; at++) {
        const kp_operation *operation = operation_at(at);
        if (!operation)
            continue;
        if (!fits(operation, count++))
            return false;
        if (strcmp(header, operation->header) != 0)
            fprintf(stream, "\n#include \"%s\"\n", operation->header);
        header = operation->header;
        fprintf(stream, "\n/* %s */\nKP_DEFINE_FUNCTIONS(%s)\n", operation->summary,
                operation->name);
    }
    if (count == 0)
        fputs("no operation is linked in\n", stderr);
    return count > 0;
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
