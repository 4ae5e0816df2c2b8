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
    puts(".PP\nExample:\n.PP\n.EX");
    kp_print_roff(parser->example);
    puts(".EE");
}

/* Branches of a `case` on COMMAND/PREVIOUS_WORD, or on COMMAND/- while an option's name is typed.
 * Where none matches, bash completes a path. */
static void print_bash(const kp_parser *parser)
{
    kp_strings usage = {0};
    kp_strings_split(&usage, parser->usage, " []");
    const char *command = usage.items[0];
    const ptrdiff_t op = kp_strings_find(&usage, "OP");
    if (op > 0)
        printf("    %s/%s) words=$operations ;;\n", command, usage.items[op - 1]);
    if (parser->kinds)
        printf("    %s/%s) words=\"%s\" ;;\n", command, command, parser->kinds);

    const kp_option *const end = parser->options + parser->count;
    for (const kp_option *option = parser->options; option < end; option++)
        if (option->choices || strcmp(option->name, "op") == 0)
            printf("    %s/--%s) words=\"%s\" ;;\n", command, option->name,
                   option->choices ? option->choices : "$operations");
    printf("    %s/-) words=\"--help", command);
    for (const kp_option *option = parser->options; option < end; option++)
        printf("|--%s", option->name);
    puts("\" ;;");
    kp_strings_free(&usage);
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
