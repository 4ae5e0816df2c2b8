/* Picks as a C header that needs nothing else of ours. */
#include "harness/pick/pick.h"

#include "harness/support/files.h"
#include "harness/support/memory.h"

#include <inttypes.h>
#include <stdlib.h>

/* kp_pick is the same as in include/kernproof/library.h. */
static const char opening[] =
    "/* Written by `kernproof pick`: the fastest variant for each GPU, operation and size. */\n"
    "// clang-format off\n"
    "#ifndef KERNPROOF_PICKS_H\n"
    "#define KERNPROOF_PICKS_H\n\n"
    "#include <stdint.h>\n#include <stdlib.h>\n#include <string.h>\n\n"
    "#ifndef KP_PICK_DEFINED\n"
    "#define KP_PICK_DEFINED\n"
    "typedef struct {\n"
    "    const char *gpu;\n"
    "    int32_t sm, multiprocessors;\n"
    "    const char *op;\n"
    "    const char *settings; /* where it was measured: \"n=4096 degree=4\" */\n"
    "    int64_t from, to;     /* the values of the first size that it is for */\n"
    "    const char *variant;\n"
    "    const char *knobs; /* \"block=256 items=2\" */\n"
    "    double median_us;\n"
    "} kp_pick;\n"
    "#endif\n\n"
    "static const kp_pick kp_picks[] = {\n";

static const char closing[] =
    "    {NULL, 0, 0, NULL, NULL, 0, 0, NULL, NULL, 0},\n"
    "};\n"
    "enum { KP_PICK_COUNT = sizeof kp_picks / sizeof kp_picks[0] - 1 };\n\n"
    "/* What follows `word` and the character `end` in a list of words; or null. */\n"
    "static inline const char *kp_pick_word(const char *words, const char *word, size_t length, "
    "char end)\n"
    "{\n"
    "    for (; *words; words += strcspn(words, \" \"), words += strspn(words, \" \"))\n"
    "        if (strncmp(words, word, length) == 0 && (words[length] ? words[length] : ' ') == "
    "end)\n"
    "            return words + length + 1;\n"
    "    return NULL;\n"
    "}\n\n"
    "/* The first pick that has all of `settings` (\"degree=4 dtype=f16\") and whose range holds\n"
    " * `size`: this GPU's if there is one, else another's, else null. */\n"
    "static inline const kp_pick *kp_find_pick(const char *gpu, const char *op, const char "
    "*settings, int64_t size)\n"
    "{\n"
    "    const kp_pick *found = NULL;\n"
    "    for (const kp_pick *pick = kp_picks; pick->op; pick++) {\n"
    "        const char *word = settings + strspn(settings, \" \");\n"
    "        while (*word && kp_pick_word(pick->settings, word, strcspn(word, \" \"), ' ')) {\n"
    "            word += strcspn(word, \" \");\n"
    "            word += strspn(word, \" \");\n"
    "        }\n"
    "        if (*word || strcmp(pick->op, op) != 0 || size < pick->from || size > pick->to)\n"
    "            continue;\n"
    "        if (strcmp(pick->gpu, gpu) == 0)\n"
    "            return pick;\n"
    "        found = found ? found : pick;\n"
    "    }\n"
    "    return found;\n"
    "}\n\n"
    "static inline long kp_pick_knob(const kp_pick *pick, const char *name, long otherwise)\n"
    "{\n"
    "    const char *value = kp_pick_word(pick->knobs, name, strlen(name), '=');\n"
    "    return value ? strtol(value, NULL, 10) : otherwise;\n"
    "}\n\n"
    "#endif\n";

/* A question mark could begin a trigraph. */
static void print_literal(FILE *stream, const char *text)
{
    fputc('"', stream);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\' || *c == '?')
            fprintf(stream, "\\%03o", *c);
        else
            fputc(*c, stream);
    fputs("\", ", stream);
}

static void print_pick(FILE *stream, const cJSON *pick)
{
    const cJSON *range = kp_json_get(pick, "range");
    const int64_t to = kp_json_integer(range, "to", -1);
    char *settings = kp_allocated(kp_pick_settings(pick));
    char *knobs = kp_allocated(kp_words_of(kp_json_get(pick, "knobs")));
    fputs("    {", stream);
    print_literal(stream, kp_json_text(pick, "gpu", ""));
    fprintf(stream, "%d, %d, ", (int)kp_json_integer(pick, "sm", 0),
            (int)kp_json_integer(pick, "multiprocessors", 0));
    print_literal(stream, kp_json_text(pick, "op", ""));
    print_literal(stream, settings);
    fprintf(stream, "%" PRId64 ", %s, ", kp_json_integer(range, "from", 0),
            to < 0 ? "INT64_MAX" : kp_brief_format("%" PRId64, to).text);
    print_literal(stream, kp_json_text(pick, "variant", ""));
    print_literal(stream, knobs);
    fprintf(stream, "%.6g},\n", kp_json_number(pick, "median_us"));
    free(knobs);
    free(settings);
}

bool kp_write_picks_header(const char *path, const cJSON *picks, kp_error *error)
{
    kp_output output;
    if (!kp_output_open(&output, path, error))
        return false;
    fputs(opening, output.stream);
    for (const cJSON *pick = kp_json_get(picks, "picks")->child; pick; pick = pick->next)
        print_pick(output.stream, pick);
    fputs(closing, output.stream);
    return kp_output_commit(&output, error);
}
