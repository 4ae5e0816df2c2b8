#include "harness/backend/ptx/reader/lexer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NESTING = 32 };

bool ptx_name_is(ptx_name name, const char *text)
{
    return name.length && name.text[0] == text[0] && strncmp(name.text, text, name.length) == 0 &&
           !text[name.length];
}

int ptx_name_order(ptx_name a, ptx_name b)
{
    if (a.length != b.length)
        return a.length < b.length ? -1 : 1;
    return a.length ? memcmp(a.text, b.text, a.length) : 0;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool in_word(char c)
{
    return is_digit(c) || ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || c == '$';
}

void ptx_syntax_error(ptx_lexer *lexer, const char *format, ...)
{
    char what[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    for (char *c = what; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = '?';
    if (!lexer->error->code)
        kp_set_error(lexer->error, KP_EXIT_USAGE, "line %u of the PTX: %s", lexer->line, what);
    lexer->next = "";
    lexer->kind = PTX_END;
    lexer->token = (ptx_name){"", 0};
}

void ptx_expected(ptx_lexer *lexer, const char *what)
{
    if (lexer->kind == PTX_END)
        ptx_syntax_error(lexer, "expected %s, but the text ends", what);
    else
        ptx_syntax_error(lexer, "expected %s, not \"%.*s\"", what, PTX_SPELL(lexer->token));
}

static const char *skip_blanks(const char *c, uint32_t *line)
{
    for (;; c++) {
        if (c[0] == '/' && c[1] == '/')
            c += strcspn(c, "\n");
        if (c[0] == '/' && c[1] == '*') {
            for (c += 2; *c && !(c[0] == '*' && c[1] == '/'); c++)
                *line += *c == '\n';
            if (!*c++)
                return c - 1;
        } else if (*c == '\n') {
            ++*line;
        } else if (*c != ' ' && *c != '\t' && *c != '\r') {
            return c;
        }
    }
}

static const char *end_of_word(const char *c)
{
    while (in_word(*c) || (c[0] == ':' && c[1] == ':'))
        c += *c == ':' ? 2 : 1;
    return c;
}

static const char *end_of_number(const char *c)
{
    const bool decimal = c[0] != '0' || !in_word(c[1]);
    while (in_word(*c) || *c == '.' || (decimal && (*c == '-' || *c == '+') && (c[-1] | 32) == 'e'))
        c++;
    return c;
}

void ptx_advance(ptx_lexer *lexer)
{
    const char *start = skip_blanks(lexer->next, &lexer->line);
    const char *end = start + 1;
    if (!*start) {
        lexer->kind = PTX_END;
        end = start;
    } else if (is_digit(*start)) {
        lexer->kind = PTX_NUMBER;
        end = end_of_number(start);
    } else if (in_word(*start) || ((*start == '%' || *start == '.') && in_word(start[1]))) {
        lexer->kind = *start == '.' ? PTX_DOTTED : PTX_WORD;
        end = end_of_word(end);
    } else if (*start == '"') {
        lexer->kind = PTX_STRING;
        while (*end && *end != '"' && *end != '\n')
            end += end[0] == '\\' && end[1] ? 2 : 1;
        if (*end++ != '"') {
            ptx_syntax_error(lexer, "a string does not end");
            return;
        }
    } else {
        lexer->kind = PTX_SIGN;
        end += (*start == '<' || *start == '>') && start[1] == *start;
    }
    lexer->token = (ptx_name){start, (size_t)(end - start)};
    lexer->next = end;
}

ptx_lexer ptx_lexer_start(const char *text, uint32_t line, kp_error *error)
{
    ptx_lexer lexer = {.next = text, .line = line, .error = error};
    ptx_advance(&lexer);
    return lexer;
}

bool ptx_at(const ptx_lexer *lexer, const char *text)
{
    return ptx_name_is(lexer->token, text);
}

bool ptx_accept(ptx_lexer *lexer, const char *text)
{
    const bool there = ptx_at(lexer, text);
    if (there)
        ptx_advance(lexer);
    return there;
}

void ptx_expect(ptx_lexer *lexer, const char *text)
{
    if (!ptx_accept(lexer, text))
        ptx_expected(lexer, text);
}

ptx_name ptx_expect_word(ptx_lexer *lexer)
{
    if (lexer->kind != PTX_WORD)
        ptx_expected(lexer, "a name");
    const ptx_name word = lexer->token;
    ptx_advance(lexer);
    return word;
}

static ptx_literal expect_number(ptx_lexer *lexer)
{
    ptx_literal literal = {0};
    if (lexer->kind != PTX_NUMBER) {
        ptx_expected(lexer, "a number");
        return literal;
    }
    const char *text = lexer->token.text;
    const int prefix = text[0] == '0' ? text[1] | 32 : 0;
    char *end = NULL;
    if (lexer->token.length > 2 && (prefix == 'f' || prefix == 'd')) {
        literal.kind = prefix == 'f' ? PTX_F32_LITERAL : PTX_F64_LITERAL;
        literal.bits = strtoull(text + 2, &end, 16);
    } else if (lexer->token.length > 2 && prefix == 'b') {
        literal.bits = strtoull(text + 2, &end, 2);
    } else {
        literal.bits = strtoull(text, &end, 0);
        if (*end == '.' || (*end | 32) == 'e') {
            const double real = strtod(text, &end);
            literal.kind = PTX_F64_LITERAL;
            memcpy(&literal.bits, &real, sizeof real);
        }
    }
    if (end + (*end == 'U') != lexer->next)
        ptx_expected(lexer, "a number");
    ptx_advance(lexer);
    return literal;
}

uint32_t ptx_expect_count(ptx_lexer *lexer, uint32_t most)
{
    const ptx_literal count = expect_number(lexer);
    if (count.kind == PTX_INTEGER_LITERAL && count.bits <= most)
        return (uint32_t)count.bits;
    ptx_syntax_error(lexer, "expected a whole number of at most %u", most);
    return 0;
}

static ptx_literal expression(ptx_lexer *lexer, size_t level, int depth);

static ptx_literal factor(ptx_lexer *lexer, int depth)
{
    ptx_literal value = {0};
    if (depth > MAX_NESTING) {
        ptx_syntax_error(lexer, "an expression is nested too deeply");
    } else if (ptx_accept(lexer, "-")) {
        value = factor(lexer, depth + 1);
        value.bits = value.kind == PTX_INTEGER_LITERAL
                         ? -value.bits
                         : value.bits ^ 1ULL << (value.kind == PTX_F32_LITERAL ? 31 : 63);
    } else if (ptx_accept(lexer, "~")) {
        value.bits = ~factor(lexer, depth + 1).bits;
    } else if (ptx_accept(lexer, "+")) {
        value = factor(lexer, depth + 1);
    } else if (ptx_accept(lexer, "(")) {
        value = expression(lexer, 0, depth + 1);
        ptx_expect(lexer, ")");
    } else if (ptx_accept(lexer, "WARP_SZ")) {
        value.bits = 32;
    } else {
        value = expect_number(lexer);
    }
    return value;
}

static uint64_t apply(char sign, uint64_t a, uint64_t b)
{
    switch (sign) {
    case '|':
        return a | b;
    case '^':
        return a ^ b;
    case '&':
        return a & b;
    case '<':
        return a << (b & 63);
    case '>':
        return a >> (b & 63);
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    default:
        return a / b;
    }
}

static ptx_literal expression(ptx_lexer *lexer, size_t level, int depth)
{
    static const char *const by_precedence[] = {"|", "^", "&", "<>", "+-", "*/", NULL};
    if (!by_precedence[level])
        return factor(lexer, depth);
    ptx_literal value = expression(lexer, level + 1, depth);
    while (lexer->kind == PTX_SIGN && strchr(by_precedence[level], lexer->token.text[0])) {
        const char sign = lexer->token.text[0];
        ptx_advance(lexer);
        const uint64_t other = expression(lexer, level + 1, depth).bits;
        if (sign == '/' && !other)
            ptx_syntax_error(lexer, "a constant is divided by zero");
        else
            value.bits = apply(sign, value.bits, other);
    }
    return value;
}

ptx_literal ptx_expect_constant(ptx_lexer *lexer)
{
    return expression(lexer, 0, 0);
}

uint64_t ptx_literal_bits(ptx_literal literal, unsigned bits)
{
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } from = {literal.bits}, to = {0};
    if (literal.kind == PTX_F64_LITERAL && bits == 32)
        to.narrow = (float)from.wide;
    else if (literal.kind == PTX_F32_LITERAL && bits == 64)
        to.wide = (double)from.narrow;
    else
        to = from;
    return to.bits;
}

void ptx_skip_line(ptx_lexer *lexer)
{
    lexer->next += strcspn(lexer->next, "\n");
    ptx_advance(lexer);
}

void ptx_skip_past(ptx_lexer *lexer, const char *sign)
{
    while (lexer->kind != PTX_END && !ptx_at(lexer, sign))
        ptx_advance(lexer);
    ptx_expect(lexer, sign);
}

/* Most of a module is bodies that are never launched, so this makes no tokens. */
void ptx_skip_braces(ptx_lexer *lexer)
{
    if (!ptx_at(lexer, "{")) {
        ptx_expected(lexer, "{");
        return;
    }
    const char *c = lexer->next;
    for (size_t depth = 1; depth;) {
        c = skip_blanks(c + strcspn(c, "{}/\n"), &lexer->line);
        if (!*c) {
            ptx_syntax_error(lexer, "expected }, but the text ends");
            return;
        }
        depth += *c == '{';
        depth -= *c++ == '}';
    }
    lexer->next = c;
    ptx_advance(lexer);
}
