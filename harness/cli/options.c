#include "harness/cli/options.h"

#include "harness/cli/help.h"

#include <assert.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OPERAND = 1, FIRST_LONG = 256 };

void kp_add_option(kp_parser *parser, const kp_option *option)
{
    assert(parser->count < KP_MAX_OPTIONS);
    parser->options[parser->count++] = *option;
}

const char *kp_program_of(const kp_parser *parser)
{
    return parser->program ? parser->program : "kernproof";
}

static bool store_number(const kp_option *option, const char *value, kp_error *error)
{
    double number = 0;
    if (!kp_parse_number(value, &number) || number < option->min || number > option->max ||
        (option->integer && number != floor(number)))
        return kp_fail(error, KP_EXIT_USAGE,
                       "--%s takes a %snumber from %.15g to %.15g, not \"%s\"", option->name,
                       option->integer ? "whole " : "", option->min, option->max, value);
    if (option->integer)
        *option->integer = (int64_t)number;
    else
        *option->number = number;
    return true;
}

static bool store_text(const kp_option *option, const char *value, kp_error *error)
{
    kp_strings choices = {0};
    kp_strings_split(&choices, option->choices ? option->choices : "", "|");
    const bool known = !option->choices || kp_strings_find(&choices, value) >= 0;
    if (known)
        *option->text = value;
    else
        kp_set_unknown(error, option->name, value, &choices);
    kp_strings_free(&choices);
    return known;
}

static bool store(const kp_option *option, const char *value, kp_error *error)
{
    if (option->text)
        return store_text(option, value, error);
    if (option->number || option->integer)
        return store_number(option, value, error);
    if (option->list)
        kp_strings_add(option->list, value);
    else
        *option->flag = true;
    return true;
}

static bool refuse_option(const kp_parser *parser, const char *typed, kp_error *error)
{
    kp_strings known = {0};
    for (size_t i = 0; i < parser->count; i++)
        kp_strings_add(&known, kp_brief_format("--%s", parser->options[i].name).text);
    char *name = kp_format("%.*s", (int)strcspn(typed, "="), typed);
    if (kp_strings_find(&known, name) >= 0)
        kp_set_error(error, KP_EXIT_USAGE, "%s takes no value", name);
    else
        kp_set_unknown(error, "option", name, &known);
    free(name);
    kp_strings_free(&known);
    return false;
}

/* getopt takes any unique prefix, which a later option could make ambiguous; so none is taken. */
static bool spelled_out(const char *typed, const kp_option *option)
{
    return !kp_starts_with(typed, "--") || strcspn(typed + 2, "=") == strlen(option->name);
}

static const kp_option *option_for(const kp_parser *parser, int code)
{
    for (size_t i = 0; i < parser->count; i++)
        if (code == FIRST_LONG + (int)i || code == parser->options[i].letter)
            return &parser->options[i];
    return NULL;
}

bool kp_parse_options(kp_parser *parser, int argc, char **argv, kp_error *error)
{
    struct option longs[KP_MAX_OPTIONS + 2] = {{"help", optional_argument, NULL, 'h'}};
    char letters[2 * KP_MAX_OPTIONS + 4] = "-:h";
    for (size_t i = 0, used = strlen(letters); i < parser->count; i++) {
        const kp_option *option = &parser->options[i];
        longs[i + 1] =
            (struct option){option->name, option->value != NULL, NULL, FIRST_LONG + (int)i};
        if (option->letter)
            letters[used++] = option->letter;
        if (option->letter && option->value)
            letters[used++] = ':';
    }

    optind = 0;
    for (int at = 1, code; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;
         at = optind) {
        const kp_option *option = option_for(parser, code);
        if (code == 'h') {
            *error = (kp_error){0};
            if (!kp_print_help(parser, optarg))
                kp_set_error(error, KP_EXIT_USAGE, "--help takes no value, or man or bash");
            return false;
        }
        if (code == ':')
            return kp_fail(error, KP_EXIT_USAGE, "%s needs a value", argv[at]);
        if (code == OPERAND)
            kp_strings_add(&parser->operands, optarg);
        else if (!option || !spelled_out(argv[at], option))
            return refuse_option(parser, argv[at], error);
        else if (!store(option, optarg, error))
            return false;
    }
    for (int i = optind; i < argc; i++)
        kp_strings_add(&parser->operands, argv[i]);

    if (parser->operands.count > parser->max_operands)
        return kp_fail(error, KP_EXIT_USAGE, "unexpected \"%s\". Usage: %s %s",
                       parser->operands.items[parser->max_operands], kp_program_of(parser),
                       parser->usage);
    if (parser->operands.count < parser->min_operands)
        return kp_fail(error, KP_EXIT_USAGE, "too few arguments. Usage: %s %s",
                       kp_program_of(parser), parser->usage);
    return true;
}

void kp_parser_free(kp_parser *parser)
{
    kp_strings_free(&parser->operands);
    for (size_t i = 0; i < parser->count; i++)
        if (parser->options[i].list)
            kp_strings_free(parser->options[i].list);
}
