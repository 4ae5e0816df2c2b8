/* A function's statements, with every name looked up, and the source line of each. */
#ifndef HARNESS_BACKEND_PTX_READER_BODY_H
#define HARNESS_BACKEND_PTX_READER_BODY_H

#include "harness/backend/ptx/reader/module.h"

enum { PTX_MAX_OPERANDS = 8 };

/* Where a statement came from: the innermost line of its chain of inlined calls that is not in a
 * library's header, and the outermost. */
typedef struct {
    const ptx_file *file, *outer_file; /* null without line information */
    uint32_t line, outer_line;
    bool in_library; /* the statement itself is a header's */
} ptx_place;

typedef enum {
    PTX_NO_TERM,
    PTX_REGISTER,     /* index: counted through the function */
    PTX_LITERAL,      /* literal */
    PTX_OWN_VARIABLE, /* index: into the body's variables */
    PTX_MODULE_VARIABLE,
    PTX_FUNCTION, /* index, for both: into the module's */
    PTX_LABEL,    /* index: the statement that it stands before */
    PTX_SPECIAL,  /* name: %tid.x */
    PTX_SINK,     /* _ */
} ptx_term_kind;

typedef struct {
    ptx_term_kind kind;
    bool negated, predicate;
    uint32_t index;
    ptx_name name;
    ptx_literal literal; /* also the offset in name+4 */
} ptx_term;

/* Its terms are body->terms[first] and those that follow. */
typedef struct {
    uint32_t first, count;
    char bracket; /* one of { [ ( or, for a|b, the bar; zero for a plain term */
} ptx_operand;

typedef struct {
    ptx_name spelling; /* the opcode and its modifiers */
    ptx_term guard;
    ptx_operand operands[PTX_MAX_OPERANDS];
    uint32_t operand_count;
    bool exotic; /* it has operands of a form that no supported instruction takes */
    uint32_t line;
    ptx_place place;
} ptx_statement;

typedef struct {
    ptx_statement *statements;
    ptx_term *terms;
    ptx_variable *variables; /* the function's results and parameters come first */
    size_t statement_count, term_count, variable_count;
    uint32_t register_count;
} ptx_body;

/* Free the body even after a failure. */
bool ptx_body_read(ptx_body *body, const ptx_module *module, const ptx_function *function,
                   kp_error *error);
void ptx_body_free(ptx_body *body);

#endif
