/* PTX's tokens and constant expressions. The first error sticks, and the text then seems to end, so
 * that a parser need not check each step. */
#ifndef HARNESS_BACKEND_PTX_READER_LEXER_H
#define HARNESS_BACKEND_PTX_READER_LEXER_H

#include "core/error.h"

#include <stddef.h>
#include <stdint.h>

/* A piece of the module's text. Print it with "%.*s" and PTX_SPELL. */
typedef struct {
    const char *text;
    size_t length;
} ptx_name;

#define PTX_SPELL(name) (int)((name).length < 200 ? (name).length : 200), (name).text

/* A dot starts a new token: ld.global.f32 is a word and two dotted words. */
typedef enum { PTX_END, PTX_WORD, PTX_DOTTED, PTX_NUMBER, PTX_STRING, PTX_SIGN } ptx_token_kind;

typedef struct {
    const char *next;
    uint32_t line;
    ptx_token_kind kind;
    ptx_name token;
    kp_error *error;
} ptx_lexer;

typedef struct {
    enum { PTX_INTEGER_LITERAL, PTX_F32_LITERAL, PTX_F64_LITERAL } kind;
    uint64_t bits;
} ptx_literal;

bool ptx_name_is(ptx_name name, const char *text);
int ptx_name_order(ptx_name a, ptx_name b);

/* `text` ends in a zero byte, and begins on `line`. */
ptx_lexer ptx_lexer_start(const char *text, uint32_t line, kp_error *error);
void ptx_advance(ptx_lexer *lexer);
void ptx_syntax_error(ptx_lexer *lexer, const char *format, ...) KP_PRINTF(2);
/* The error "expected WHAT, not TOKEN". */
void ptx_expected(ptx_lexer *lexer, const char *what);

bool ptx_at(const ptx_lexer *lexer, const char *text);
/* Advances if the token is this one. */
bool ptx_accept(ptx_lexer *lexer, const char *text);
void ptx_expect(ptx_lexer *lexer, const char *text);
ptx_name ptx_expect_word(ptx_lexer *lexer);
/* A whole number from 0 to `most`. */
uint32_t ptx_expect_count(ptx_lexer *lexer, uint32_t most);
ptx_literal ptx_expect_constant(ptx_lexer *lexer);

/* The literal as an operand of this many bits: a real number is rounded to fit. */
uint64_t ptx_literal_bits(ptx_literal literal, unsigned bits);

void ptx_skip_line(ptx_lexer *lexer);
void ptx_skip_past(ptx_lexer *lexer, const char *sign);
/* From an opening brace to behind its partner. */
void ptx_skip_braces(ptx_lexer *lexer);

#endif
