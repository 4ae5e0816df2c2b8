#include "harness/backend/ptx/decoder/decoding.h"

#include "harness/backend/ptx/opcodes/opcodes.h"
#include "harness/support/memory.h"

#include <stdlib.h>

enum { MAX_FRAME_BYTES = 512 << 10, MAX_INSTRUCTIONS = 1 << 23 };

static bool malformed(kp_error *error, uint32_t line, const char *what, ptx_name name)
{
    return kp_fail(error, KP_EXIT_USAGE, "line %u of the PTX: %s %.*s", line, what,
                   PTX_SPELL(name));
}

/* Sorts the words of the spelling into types, a space and other modifiers. Returns the first. */
static ptx_name split_spelling(ptx_decoding *d)
{
    const ptx_name spelling = d->statement->spelling;
    const char *end = spelling.text + spelling.length;
    ptx_name opcode = {0};
    for (const char *c = spelling.text; c < end;) {
        const ptx_name word = {c, strcspn(c, ". \t\r\n;,[]{}()%@!|/-")};
        c += word.length ? word.length : 1;
        if (!word.length)
            continue;
        const ptx_type *type = ptx_type_named(word);
        if (!opcode.text)
            opcode = word;
        else if (type && type->bits <= 64 && d->type_count < KP_COUNT(d->types))
            d->types[d->type_count++] = type;
        else if (ptx_space_named(word) && !d->in.space)
            d->in.space = ptx_space_named(word);
        else if (d->modifier_count < PTX_MAX_MODIFIERS)
            d->modifiers[d->modifier_count++] = word;
        else
            d->unsupported = true;
    }
    d->in.type = d->types[0];
    return opcode;
}

static bool decode_statement(ptx_unit *unit, const ptx_statement *statement, kp_error *error)
{
    const ptx_instruction blank = {
        .guarded = statement->guard.kind == PTX_REGISTER,
        .guard_negated = statement->guard.negated,
        .guard = statement->guard.kind == PTX_REGISTER ? (ptx_slot)statement->guard.index + 1 : 0,
        .spelling = statement->spelling,
        .line = statement->line,
        .place = statement->place,
    };
    ptx_decoding d = {unit, statement, blank, .unsupported = statement->exotic};
    const ptx_name name = split_spelling(&d);
    const ptx_opcode *opcode = ptx_find_opcode(name, d.in.type);
    if (opcode && !d.unsupported) {
        d.in.opcode = opcode->name;
        d.in.run = opcode->run;
        d.in.mode = opcode->mode;
        if (opcode->decode)
            opcode->decode(&d);
        if (opcode->operands)
            ptx_bind(&d, opcode->operands);
    }
    for (size_t m = 0; m < d.modifier_count; m++)
        d.unsupported |= d.modifiers[m].length > 0;
    if (!opcode || d.unsupported) {
        d.in = blank;
        d.in.run = ptx_run_unsupported;
    } else if (d.malformed) {
        return malformed(error, statement->line, "these operands do not fit", statement->spelling);
    }
    ptx_code_add(&unit->code, &d.in);
    return true;
}

static bool decode_statements(ptx_unit *unit, kp_error *error)
{
    const ptx_body *body = &unit->body;
    ptx_code *code = &unit->code;
    uint32_t *starts = kp_alloc(body->statement_count + 1, sizeof *starts);
    bool ok = true;
    for (size_t i = 0; ok && i < body->statement_count; i++) {
        ok = decode_statement(unit, &body->statements[i], error);
        starts[i + 1] = code->count;
    }
    ptx_code_add(code,
                 &(ptx_instruction){.run = ptx_run_return, .flow = PTX_LEAVE, .hidden = true});
    if (ok)
        ptx_retarget(code, starts);
    free(starts);
    return ok;
}

static bool place_variables(ptx_unit *unit, ptx_routine *routine, kp_error *error)
{
    ptx_program *program = unit->program;
    const ptx_function *function = unit->function;
    unit->own_addresses = kp_alloc(unit->body.variable_count, sizeof *unit->own_addresses);
    routine->params = kp_alloc(function->param_count, sizeof *routine->params);
    for (size_t i = 0; i < unit->body.variable_count; i++) {
        const ptx_variable *variable = &unit->body.variables[i];
        const bool param = i < function->param_count;
        if (variable->space == PTX_SHARED) {
            unit->own_addresses[i] = ptx_place_shared(program, variable);
            continue;
        }
        uint32_t *top = param && function->kernel ? &program->param_bytes : &routine->frame_bytes;
        unit->own_addresses[i] = (uint32_t)ptx_round_up(*top, variable->align);
        *top = unit->own_addresses[i] + variable->size;
        if (*top > MAX_FRAME_BYTES)
            return malformed(error, variable->line, "a thread has no room for", variable->name);
        if (param)
            routine->params[i] = (ptx_extent){unit->own_addresses[i], variable->size};
    }
    routine->frame_bytes = (uint32_t)ptx_round_up(routine->frame_bytes, PTX_FRAME_ALIGNMENT);
    if (function->kernel)
        program->params = kp_allocated(aligned_alloc(
            PTX_FRAME_ALIGNMENT, ptx_round_up(program->param_bytes + 1, PTX_FRAME_ALIGNMENT)));
    return true;
}

static void append(ptx_program *program, ptx_routine *routine, const ptx_code *code)
{
    routine->entry = (uint32_t)program->code_count;
    routine->first_register = (ptx_slot)program->register_count;
    routine->register_count = code->register_count;
    program->register_count += code->register_count;
    program->local_bytes += routine->frame_bytes;
    program->code = kp_allocated(
        reallocarray(program->code, program->code_count + code->count, sizeof *program->code));
    for (uint32_t i = 0; i < code->count; i++) {
        ptx_instruction *in = &program->code[program->code_count++];
        *in = code->items[i];
        in->target += ptx_jumps(in) ? routine->entry : 0;
        in->guard += routine->first_register;
        for (int s = 0; s < in->slot_count; s++)
            in->slots[s] += in->slots[s] >= 0 ? routine->first_register : 0;
    }
}

static bool link_function(ptx_unit *unit, size_t index, kp_error *error)
{
    ptx_program *program = unit->program;
    ptx_routine *routine = &program->routines[index];
    const ptx_function *function = unit->function = &program->module->functions[index];
    routine->linked = true;
    bool ok = ptx_body_read(&unit->body, program->module, function, error) &&
              place_variables(unit, routine, error);
    unit->code = (ptx_code){.register_count = unit->body.register_count + 1};
    ok = ok && decode_statements(unit, error);
    if (ok) {
        ptx_contract(unit);
        ptx_mark_idioms(&unit->code);
        ptx_mark_padding(&unit->code);
        ptx_lay_out(&unit->code);
        ptx_pack_registers(&unit->code);
        append(program, routine, &unit->code);
    }
    if (ok &&
        (program->code_count > MAX_INSTRUCTIONS || program->local_bytes > 8 * MAX_FRAME_BYTES))
        ok = malformed(error, function->line, "the kernel grows too large with", function->name);
    free(unit->code.items);
    free(unit->own_addresses);
    unit->own_addresses = NULL;
    ptx_body_free(&unit->body);
    return ok;
}

bool ptx_decode(ptx_program *program, const ptx_module *module, const ptx_function *kernel,
                kp_error *error)
{
    *program = (ptx_program){module, kernel, .register_count = PTX_SCRATCH_REGISTERS};
    program->routines = kp_alloc(module->function_count, sizeof *program->routines);
    if (!kernel->kernel || !kernel->body)
        return kp_fail(error, KP_EXIT_USAGE, "the PTX has no kernel %.*s", PTX_SPELL(kernel->name));
    ptx_unit unit = {.program = program,
                     .shared_addresses = kp_alloc(module->variable_count, sizeof(uint32_t)),
                     .wanted = kp_alloc(module->function_count, sizeof(bool))};
    bool ok = link_function(&unit, (size_t)(kernel - module->functions), error);
    for (bool more = true; more;) {
        more = false;
        for (size_t i = 0; ok && i < module->function_count; i++) {
            const ptx_function *callee = &module->functions[i];
            if (!unit.wanted[i] || program->routines[i].linked || !callee->body || callee->kernel)
                continue;
            ok = link_function(&unit, i, error);
            more = program->calls_functions = true;
        }
    }
    free(unit.shared_addresses);
    free(unit.wanted);
    return ok;
}

void ptx_program_free(ptx_program *program)
{
    for (size_t i = 0; program->routines && i < program->module->function_count; i++)
        free(program->routines[i].params);
    for (size_t i = 0; i < program->call_count; i++)
        free(program->calls[i].arguments);
    free(program->routines);
    free(program->calls);
    free(program->code);
    free(program->constants);
    free(program->shared);
    free(program->params);
    *program = (ptx_program){0};
}
