/* Branches, calls and the ends of threads. */
#include "harness/backend/ptx/opcodes/access.h"
#include "harness/backend/ptx/opcodes/builtins.h"
#include "harness/support/memory.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_CALL_DEPTH = 1024 };

void ptx_run_unsupported(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    (void)lanes;
    ptx_phrase spelling;
    snprintf(spelling.text, sizeof spelling.text, "%.*s", PTX_SPELL(in->spelling));
    kp_make_printable(spelling.text);
    ptx_add_finding(ptx_findings_of(warp), PTX_CANNOT_RUN, "it uses %s at %s, which ptx cannot run",
                    spelling.text, ptx_place_text(in).text);
}

static unsigned char *frame_of(const ptx_warp *warp, uint32_t lane, uint64_t frame)
{
    return warp->local + (size_t)lane * warp->grid->local_bytes + frame;
}

/* A function has one set of registers, so a recursive call saves them. */
static uint64_t *save_registers(const ptx_warp *warp, uint32_t lane, const ptx_routine *callee)
{
    const ptx_stack *stack = &warp->stacks[lane];
    bool active = false;
    for (uint32_t i = 0; i < stack->depth && !active; i++)
        active = stack->calls[i].callee == callee;
    uint64_t *saved = active ? kp_alloc(callee->register_count, sizeof *saved) : NULL;
    for (uint32_t i = 0; saved && i < callee->register_count; i++)
        saved[i] = warp->registers[(uint32_t)callee->first_register + i][lane];
    return saved;
}

static void enter(ptx_warp *warp, const ptx_instruction *in, uint32_t lane, size_t index)
{
    const ptx_program *program = warp->grid->launch->program;
    const ptx_function *function = &program->module->functions[index];
    const ptx_routine *callee = &program->routines[index];
    const ptx_call *call = &program->calls[in->target];
    const uint32_t caller_frame = (uint32_t)ptx_read(warp, in, 1)[lane];
    ptx_stack *stack = &warp->stacks[lane];
    bool fits = call->count == function->param_count;
    for (uint32_t i = 0; fits && i < call->count; i++)
        fits = call->arguments[i].size == callee->params[i].size;
    if (!fits || stack->depth == MAX_CALL_DEPTH ||
        stack->top + callee->frame_bytes > warp->grid->local_bytes) {
        ptx_fault(warp, in, lane, "a call fails",
                  fits ? "overflows its stack" : "passes the wrong arguments");
        return;
    }
    for (size_t i = function->result_count; i < call->count; i++)
        memcpy(frame_of(warp, lane, stack->top) + callee->params[i].offset,
               frame_of(warp, lane, caller_frame) + call->arguments[i].offset,
               callee->params[i].size);
    const ptx_activation activation = {warp->pc[lane], callee, call, caller_frame,
                                       save_registers(warp, lane, callee)};
    stack->calls = kp_grow(stack->calls, stack->depth, sizeof activation);
    stack->calls[stack->depth++] = activation;
    warp->registers[callee->first_register][lane] = stack->top;
    stack->top += callee->frame_bytes;
    warp->pc[lane] = callee->entry;
    warp->calling |= 1U << lane;
}

static void leave(ptx_warp *warp, uint32_t lane)
{
    const ptx_program *program = warp->grid->launch->program;
    ptx_stack *stack = &warp->stacks[lane];
    const ptx_activation *ending = &stack->calls[--stack->depth];
    const ptx_routine *callee = ending->callee;
    stack->top -= callee->frame_bytes;
    for (size_t i = 0; i < program->module->functions[callee - program->routines].result_count; i++)
        memcpy(frame_of(warp, lane, ending->caller_frame) + ending->call->arguments[i].offset,
               frame_of(warp, lane, stack->top) + callee->params[i].offset, callee->params[i].size);
    for (uint32_t i = 0; ending->saved && i < callee->register_count; i++)
        warp->registers[(uint32_t)callee->first_register + i][lane] = ending->saved[i];
    free(ending->saved);
    warp->pc[lane] = ending->return_to;
    warp->calling &= ~((uint32_t)(stack->depth == 0) << lane);
}

static void call_builtin(ptx_warp *warp, const ptx_instruction *in, uint32_t lane,
                         const ptx_function *function)
{
    const ptx_call *call = &warp->grid->launch->program->calls[in->target];
    unsigned char *frame = frame_of(warp, lane, (uint32_t)ptx_read(warp, in, 1)[lane]);
    uint64_t values[PTX_BUILTIN_ARGUMENTS] = {0};
    for (size_t i = function->result_count, n = 0; i < call->count && n < KP_COUNT(values); i++)
        memcpy(&values[n++], frame + call->arguments[i].offset,
               call->arguments[i].size < 8 ? call->arguments[i].size : 8);
    const uint64_t result = ptx_call_builtin(warp, in, lane, function->name, values);
    if (function->result_count && call->count && call->arguments->size <= 8)
        memcpy(frame + call->arguments->offset, &result, call->arguments->size);
}

static void run_call(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    const ptx_program *program = warp->grid->launch->program;
    PTX_EACH_LANE (lane, lanes) {
        const uint64_t index = ptx_read(warp, in, 0)[lane] - PTX_FUNCTION_ADDRESSES;
        if (index >= program->module->function_count || program->module->functions[index].kernel)
            ptx_fault(warp, in, lane, "a call fails", "calls what is no device function");
        else if (program->routines[index].linked)
            enter(warp, in, lane, index);
        else
            call_builtin(warp, in, lane, &program->module->functions[index]);
    }
}

void ptx_run_return(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    (void)in;
    const uint32_t exiting = lanes & ~warp->calling;
    PTX_EACH_LANE (lane, lanes & warp->calling)
        leave(warp, lane);
    if (exiting)
        ptx_exit_lanes(warp, exiting);
}

static void run_exit(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    (void)in;
    ptx_exit_lanes(warp, lanes);
}

static void run_trap(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    ptx_fault(warp, in, ptx_first_lane(lanes), "the kernel trapped", "stops it");
}

static void run_sleep(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    warp->device->nanoseconds_slept += (uint32_t)ptx_read(warp, in, 0)[ptx_first_lane(lanes)];
}

static void add_arguments(ptx_decoding *d, uint32_t operand, ptx_call *call)
{
    const ptx_unit *unit = d->unit;
    for (uint32_t i = 0; i < d->statement->operands[operand].count; i++) {
        const ptx_term *term = ptx_term_of(d, operand, i);
        if (term->kind != PTX_OWN_VARIABLE || term->index < unit->function->param_count ||
            unit->body.variables[term->index].space != PTX_PARAM) {
            d->unsupported = true;
            return;
        }
        call->arguments = kp_grow(call->arguments, call->count, sizeof *call->arguments);
        call->arguments[call->count++] =
            (ptx_extent){unit->own_addresses[term->index], unit->body.variables[term->index].size};
    }
}

/* call (results), function, (arguments), prototype. Its slots are the function and the frame. */
static void decode_call(ptx_decoding *d)
{
    ptx_program *program = d->unit->program;
    const uint32_t position = d->statement->operands[0].bracket == '(';
    const ptx_term *callee = ptx_term_of(d, position, 0);
    ptx_take(d, "uni");
    d->in.flow = PTX_DIVERT;
    d->in.target = (uint32_t)program->call_count;
    program->calls = kp_grow(program->calls, program->call_count++, sizeof *program->calls);
    for (uint32_t o = 0; o < d->statement->operand_count; o++)
        if (d->statement->operands[o].bracket == '(')
            add_arguments(d, o, &program->calls[d->in.target]);
    ptx_add_slot(d, ptx_source_slot(d, callee));
    ptx_add_slot(d, 0);
    for (size_t i = 0; i < program->module->function_count; i++)
        d->unit->wanted[i] |= callee->kind != PTX_FUNCTION || callee->index == i;
}

static void decode_flow(ptx_decoding *d)
{
    ptx_take(d, "uni");
    d->in.flow = d->in.mode;
}

static PTX_LANEWISE(run_is_case, (uint32_t)a == b && (c & 1) == in->mode);

/* brx.idx becomes a test and a branch for each target. */
static void decode_table(ptx_decoding *d)
{
    ptx_unit *unit = d->unit;
    ptx_take(d, "idx");
    ptx_take(d, "uni");
    ptx_bind(d, "sl");
    const uint64_t list = d->malformed ? 0 : ptx_term_of(d, 1, 0)->literal.bits;
    for (uint32_t i = 0; i < (uint32_t)list; i++) {
        const ptx_term *target = &unit->body.terms[(list >> 32) + i];
        const ptx_slot guard = d->in.guarded ? d->in.guard : ptx_constant(unit, 1);
        ptx_instruction *test = ptx_emit(d, run_is_case, d->in.slots[0], ptx_constant(unit, i));
        test->slots[test->slot_count++] = guard;
        test->mode = !d->in.guard_negated;
        d->malformed |= target->kind != PTX_LABEL;
        ptx_code_add(&unit->code, &(ptx_instruction){.flow = PTX_JUMP,
                                                     .guarded = true,
                                                     .hidden = true,
                                                     .guard = test->slots[0],
                                                     .target = target->index});
    }
}

const ptx_opcode ptx_control_opcodes[] = {
    {"bra", NULL, "l", NULL, decode_flow, PTX_JUMP},
    {"brx", NULL, NULL, run_trap, decode_table, 0},
    {"call", NULL, NULL, run_call, decode_call, 0},
    {"ret", NULL, "", ptx_run_return, decode_flow, PTX_LEAVE},
    {"exit", NULL, "", run_exit, decode_flow, PTX_LEAVE},
    {"trap", NULL, "", run_trap, decode_flow, PTX_LEAVE},
    {"brkpt", NULL, "", run_trap, decode_flow, PTX_LEAVE},
    {"nanosleep", NULL, "s", run_sleep, NULL, 0},
    {0},
};
