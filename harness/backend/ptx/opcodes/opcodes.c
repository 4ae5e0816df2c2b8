#include "harness/backend/ptx/opcodes/opcodes.h"

#include "harness/support/memory.h"

#define FAMILY(name) ptx_##name##_opcodes,

static char kind_of(const ptx_type *type)
{
    if (!type)
        return '?';
    if (type->kind == 'f')
        return type == &ptx_f32 || type == &ptx_f64 ? 'f' : type->bits == 16 ? 'h' : '?';
    return (char)(type->packed > 1 ? 'x' : type->kind);
}

const ptx_opcode *ptx_find_opcode(ptx_name name, const ptx_type *type)
{
    static const ptx_opcode *const families[] = {PTX_FAMILIES(FAMILY)};
    for (size_t i = 0; i < KP_COUNT(families); i++)
        for (const ptx_opcode *row = families[i]; row->name; row++)
            if (ptx_name_is(name, row->name) && (!row->kinds || strchr(row->kinds, kind_of(type))))
                return row;
    return NULL;
}
