/* One command's options: a table, which getopt_long parses and help.h prints. */
#ifndef HARNESS_CLI_OPTIONS_H
#define HARNESS_CLI_OPTIONS_H

#include "harness/support/text.h"

typedef struct {
    const char *name;
    const char *value; /* its value's name in the help; null for a flag */
    const char *help;
    char letter;
    /* Where it goes: set one. */
    bool *flag;
    const char **text;
    kp_strings *list; /* may be repeated */
    double *number;
    int64_t *integer;
    double min, max;     /* of a number or an integer */
    const char *choices; /* of a text: words apart by "|" */
} kp_option;

enum { KP_MAX_OPTIONS = 48 };

typedef struct {
    const char *program; /* null for kernproof */
    const char *usage;   /* "report RESULTS... [-o DIR]" */
    const char *about;   /* a paragraph, ending in a newline */
    const char *example; /* lines, each indented by two and ending in a newline */
    const char *kinds;   /* if its first operand is one of a few words: those, apart by "|" */
    size_t min_operands, max_operands;
    kp_option options[KP_MAX_OPTIONS];
    size_t count;
    kp_strings operands; /* filled by parsing; the caller frees it */
} kp_parser;

#define KP_OPTION(parser, ...) kp_add_option(parser, &(kp_option){.name = __VA_ARGS__})
void kp_add_option(kp_parser *parser, const kp_option *option);

const char *kp_program_of(const kp_parser *parser);

/* argv[0] is the command's name. False means stop with error->code, which is 0 after --help. */
bool kp_parse_options(kp_parser *parser, int argc, char **argv, kp_error *error);

/* Frees the operands, and every list that an option filled. */
void kp_parser_free(kp_parser *parser);

#endif
