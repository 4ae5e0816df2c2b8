#include "harness/cli/help.h"

#include <stdio.h>
#include <string.h>

enum { HELP_COLUMN = 26 };

static void print_text(const kp_parser *parser)
{
    printf("Usage: %s %s\n\n%s\nOptions:\n", kp_program_of(parser), parser->usage, parser->about);
    for (size_t i = 0; i < parser->count; i++) {
        const kp_option *option = &parser->options[i];
        int width = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
        width += printf("--%s %s", option->name, option->value ? option->value : "");
        printf("%*s%s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 1, "", option->help);
    }
    printf("%-*s%s\n\nExample:\n%s", HELP_COLUMN, "  -h, --help", "show this", parser->example);
}

void kp_print_roff(const char *text)
{
    for (const char *c = text; *c; c++) {
        if (c == text || c[-1] == '\n')
            fputs("\\&", stdout);
        if (strchr("\\-'`", *c))
            fputs(*c == '\\' ? "\\e" : *c == '-' ? "\\-" : *c == '`' ? "\\(ga" : "\\(aq", stdout);
        else
            putchar(*c);
    }
    if (!kp_ends_with(text, "\n"))
        putchar('\n');
}

static void print_man(const kp_parser *parser)
{
    puts(".SS");
    kp_print_roff(parser->usage);
    kp_print_roff(parser->about);
    for (const kp_option *option = parser->options; option < parser->options + parser->count;
         option++) {
        puts(".TP\n.B");
        const kp_brief letter =
            option->letter ? kp_brief_format("-%c, ", option->letter) : (kp_brief){""};
        kp_print_roff(kp_brief_format("%s--%s %s", letter.text, option->name,
                                      option->value ? option->value : "")
                          .text);
        kp_print_roff(option->help);
    }
    puts(".PP\n.EX");
    kp_print_roff(parser->example);
    puts(".EE");
}

/* Branches of a `case` on COMMAND/PREVIOUS_WORD. Where none sets `words`, bash completes a path. */
static void print_bash(const kp_parser *parser)
{
    const int length = (int)strcspn(parser->usage, " ");
    const kp_option *const end = parser->options + parser->count;
    for (const kp_option *option = parser->options; option < end; option++) {
        const bool names_op = strcmp(option->name, "op") == 0;
        if (option->value)
            printf("    %.*s/--%s) words=\"%s\" ;;\n", length, parser->usage, option->name,
                   option->choices ? option->choices
                   : names_op      ? "$operations"
                                   : "");
    }
    printf("    %.*s/*) [[ $word == -* ]] && words=\"--help", length, parser->usage);
    for (const kp_option *option = parser->options; option < end; option++)
        printf("|--%s", option->name);
    printf("\"%s ;;\n", strstr(parser->usage, "OP ") || strstr(parser->usage, "[OP]")
                            ? " || words=$operations"
                            : "");
}

bool kp_print_help(const kp_parser *parser, const char *format)
{
    void (*const print)(const kp_parser *) = !format                       ? print_text
                                             : strcmp(format, "man") == 0  ? print_man
                                             : strcmp(format, "bash") == 0 ? print_bash
                                                                           : NULL;
    if (print)
        print(parser);
    return print != NULL;
}
