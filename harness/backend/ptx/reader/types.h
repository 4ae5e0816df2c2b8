/* PTX's types and state spaces. */
#ifndef HARNESS_BACKEND_PTX_READER_TYPES_H
#define HARNESS_BACKEND_PTX_READER_TYPES_H

#include "harness/backend/ptx/reader/lexer.h"

typedef struct {
    const char *name;
    char kind;                  /* b, u, s or f as in the name; p for a predicate */
    uint8_t bits;               /* of one element */
    uint8_t packed;             /* elements in a register: 2 for f16x2 */
    uint8_t exponent, fraction; /* the bits of a real number's fields */
} ptx_type;

typedef enum { PTX_GENERIC, PTX_GLOBAL, PTX_SHARED, PTX_LOCAL, PTX_CONST, PTX_PARAM } ptx_space;

extern const ptx_type ptx_f16, ptx_f32, ptx_f64;

/* Both take the name without its dot, and give null or PTX_GENERIC for any other word. */
const ptx_type *ptx_type_named(ptx_name name);
ptx_space ptx_space_named(ptx_name name);

static inline unsigned ptx_type_bytes(const ptx_type *type)
{
    return (type->bits * type->packed + 7U) / 8;
}

#endif
