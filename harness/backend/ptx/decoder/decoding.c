#include "harness/backend/ptx/decoder/decoding.h"

#include "harness/backend/ptx/opcodes/opcodes.h"
#include "harness/support/memory.h"

/* Between shared variables, so that an overrun meets none. It keeps their banks. */
enum { SHARED_GAP = 4096 };

int ptx_take_one(ptx_decoding *d, const char *choices)
{
    for (size_t m = 0; m < d->modifier_count; m++) {
        int position = 0;
        for (const char *c = choices; *c; position++) {
            const ptx_name choice = {c, strcspn(c, " ")};
            if (ptx_name_order(choice, d->modifiers[m]) == 0) {
                d->modifiers[m].length = 0;
                return position;
            }
            c += choice.length + (c[choice.length] == ' ');
        }
    }
    return -1;
}

bool ptx_take(ptx_decoding *d, const char *modifier)
{
    return ptx_take_one(d, modifier) >= 0;
}

void ptx_take_prefixed(ptx_decoding *d, const char *prefix)
{
    for (size_t m = 0; m < d->modifier_count; m++)
        if (strncmp(d->modifiers[m].text, prefix, strlen(prefix)) == 0)
            d->modifiers[m].length = 0;
}

bool ptx_take_rounding(ptx_decoding *d)
{
    const int rounding = ptx_take_one(d, "rn rz rm rp");
    d->in.rounding = rounding < 0 ? PTX_NEAREST : (ptx_rounding)rounding;
    return rounding >= 0;
}

bool ptx_take_semantics(ptx_decoding *d)
{
    const int order = ptx_take_one(d, "relaxed acquire release acq_rel sc");
    const int scope = ptx_take_one(d, "cta cluster gpu sys");
    d->in.semantics.acquires = order == 1 || order >= 3;
    d->in.semantics.releases = order >= 2;
    d->in.semantics.scope = scope == PTX_CTA || scope == PTX_CLUSTER ? (ptx_scope)scope : PTX_GPU;
    return order >= 0 || scope >= 0;
}

ptx_slot ptx_constant(ptx_unit *unit, uint64_t value)
{
    ptx_program *program = unit->program;
    uint32_t *known = &unit->known_constants[value % PTX_KNOWN_CONSTANTS];
    if (*known >= program->constant_count || program->constants[*known][0] != value) {
        program->constants = kp_grow(program->constants, program->constant_count, sizeof(ptx_row));
        *known = (uint32_t)program->constant_count++;
        for (int lane = 0; lane < PTX_LANES; lane++)
            program->constants[*known][lane] = value;
    }
    return ~(ptx_slot)*known;
}

ptx_slot ptx_new_register(ptx_unit *unit)
{
    return (ptx_slot)unit->code.register_count++;
}

ptx_instruction *ptx_emit(ptx_decoding *d, ptx_handler *run, ptx_slot a, ptx_slot b)
{
    const ptx_instruction in = {.run = run,
                                .hidden = true,
                                .result_count = 1,
                                .slot_count = 3,
                                .slots = {ptx_new_register(d->unit), a, b},
                                .line = d->in.line,
                                .place = d->in.place};
    return ptx_code_add(&d->unit->code, &in);
}

uint32_t ptx_place_shared(ptx_program *program, const ptx_variable *variable)
{
    if (variable->external)
        return PTX_DYNAMIC_SHARED;
    const uint64_t packed = ptx_round_up(program->shared_bytes, variable->align);
    const uint64_t address =
        ptx_round_up(packed + (program->shared_count + 1) * SHARED_GAP, variable->align);
    program->shared_bytes =
        packed + variable->size < UINT32_MAX ? (uint32_t)packed + variable->size : UINT32_MAX;
    program->shared = kp_grow(program->shared, program->shared_count, sizeof *program->shared);
    program->shared[program->shared_count++] =
        (ptx_shared_variable){ptx_source_name(variable->name), (uint32_t)address, variable->size};
    return (uint32_t)address;
}

static uint64_t module_address(ptx_unit *unit, uint32_t index)
{
    const ptx_variable *variable = &unit->program->module->variables[index];
    if (variable->space != PTX_SHARED)
        return (uintptr_t)variable->data;
    if (!unit->shared_addresses[index])
        unit->shared_addresses[index] = ptx_place_shared(unit->program, variable);
    return unit->shared_addresses[index];
}

static bool is_kernel_param(const ptx_unit *unit, const ptx_term *term)
{
    return term->kind == PTX_OWN_VARIABLE && unit->function->kernel &&
           term->index < unit->function->param_count;
}

static bool is_in_frame(const ptx_unit *unit, const ptx_term *term)
{
    return term->kind == PTX_OWN_VARIABLE && !is_kernel_param(unit, term) &&
           unit->body.variables[term->index].space != PTX_SHARED;
}

/* The term is the slot's value plus *offset. */
static ptx_slot base_of(ptx_decoding *d, const ptx_term *term, uint64_t *offset)
{
    ptx_unit *unit = d->unit;
    *offset = term->literal.bits;
    switch (term->kind) {
    case PTX_REGISTER:
        return (ptx_slot)term->index + 1;
    case PTX_OWN_VARIABLE:
        *offset += unit->own_addresses[term->index];
        if (is_in_frame(unit, term))
            return 0;
        *offset += is_kernel_param(unit, term) ? (uintptr_t)unit->program->params : 0;
        break;
    case PTX_MODULE_VARIABLE:
        *offset += module_address(unit, term->index);
        break;
    case PTX_FUNCTION:
        *offset += PTX_FUNCTION_ADDRESSES + term->index;
        break;
    case PTX_LITERAL:
        break;
    case PTX_SPECIAL:
        return ptx_emit_special(d, term->name);
    default:
        d->malformed = true;
    }
    return ptx_constant(unit, 0);
}

ptx_slot ptx_source_slot(ptx_decoding *d, const ptx_term *term)
{
    ptx_unit *unit = d->unit;
    const ptx_type *type = d->type_count ? d->types[d->type_count - 1] : NULL;
    uint64_t offset = 0;
    ptx_slot slot = base_of(d, term, &offset);
    if (term->kind == PTX_LITERAL && type && type->kind == 'f')
        offset = ptx_literal_bits(term->literal, type->bits);
    if (slot < 0)
        slot = ptx_constant(unit, offset);
    else if (offset)
        slot = ptx_emit(d, ptx_run_add, slot, ptx_constant(unit, offset))->slots[0];
    return term->negated ? ptx_emit(d, ptx_run_xor, slot, ptx_constant(unit, 1))->slots[0] : slot;
}

const ptx_term *ptx_term_of(const ptx_decoding *d, uint32_t operand, uint32_t index)
{
    static const ptx_term none = {0};
    const ptx_operand *from = &d->statement->operands[operand];
    return index < from->count ? &d->unit->body.terms[from->first + index] : &none;
}

void ptx_add_slot(ptx_decoding *d, ptx_slot slot)
{
    if (d->in.slot_count < PTX_MAX_SLOTS)
        d->in.slots[d->in.slot_count++] = slot;
    else
        d->unsupported = true;
}

static void add_result(ptx_decoding *d, const ptx_term *term)
{
    d->malformed |= term->kind != PTX_REGISTER && term->kind != PTX_SINK;
    ptx_add_slot(d, term->kind == PTX_REGISTER ? (ptx_slot)term->index + 1
                                               : ptx_new_register(d->unit));
    d->in.result_count = d->in.slot_count;
}

/* A function's parameters lie in its frame, and a kernel's in the program. */
static void add_address(ptx_decoding *d, const ptx_term *term, uint64_t *offset)
{
    ptx_add_slot(d, base_of(d, term, offset));
    const bool named = term->kind == PTX_OWN_VARIABLE || term->kind == PTX_MODULE_VARIABLE;
    if (d->in.space == PTX_GENERIC && named)
        d->in.space = term->kind == PTX_OWN_VARIABLE
                          ? d->unit->body.variables[term->index].space
                          : d->unit->program->module->variables[term->index].space;
    if (d->in.space == PTX_PARAM && (is_in_frame(d->unit, term) || !d->unit->function->kernel))
        d->in.space = PTX_LOCAL;
}

static bool fits(char letter, const ptx_operand *operand)
{
    if (letter == 'a')
        return operand->bracket == '[';
    if (operand->bracket == '{')
        return letter == 'D' || letter == 'S' ? operand->count > 0 : operand->count == 1;
    return !operand->bracket || (operand->bracket == '|' && letter == 'p');
}

void ptx_bind(ptx_decoding *d, const char *pattern)
{
    const uint32_t given = d->statement->operand_count;
    uint64_t *offset = d->in.offsets;
    uint32_t o = 0;
    for (bool optional = false; *pattern; pattern++, o++) {
        optional |= *pattern == '?';
        pattern += *pattern == '?';
        const ptx_operand *operand = &d->statement->operands[o];
        if (o >= given || !fits(*pattern, operand)) {
            d->malformed |= o < given || !optional;
            ptx_add_slot(d, ptx_constant(d->unit, 0));
            continue;
        }
        d->widths[o] = operand->count;
        for (uint32_t t = 0; t < operand->count; t++) {
            const ptx_term *term = ptx_term_of(d, o, t);
            if (strchr("dDp", *pattern)) {
                add_result(d, term);
            } else if (*pattern == 'a') {
                add_address(d, term, offset++);
            } else if (*pattern == 'l') {
                d->malformed |= term->kind != PTX_LABEL;
                d->in.target = term->index;
            } else {
                ptx_add_slot(d, ptx_source_slot(d, term));
            }
        }
        if (*pattern == 'p' && operand->count == 1)
            add_result(d, &(ptx_term){.kind = PTX_SINK});
    }
    d->malformed |= o < given;
}
