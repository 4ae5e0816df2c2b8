/* A mul and an add that name no rounding may become an fma, and results equal a GPU's only if the
 * same ones do. ptxas fuses a product whose every use is an add or sub of its basic block, be it
 * through neg and mov. Products with one use go first, and of two, an add's first operand. */
#include "harness/backend/ptx/opcodes/opcodes.h"
#include "harness/support/memory.h"

#include <stdlib.h>

typedef struct {
    uint32_t definitions;
    uint32_t product; /* the index of the mul whose result it holds, plus one */
    bool negated;
} value;

typedef struct {
    /* Of a mul: */
    uint32_t uses;
    bool needed, fused; /* needed: some use cannot be fused */
    ptx_slot factors[2];
    /* Of an add: the operand, 1 or 2, that is fused into it. */
    int operand;
} role;

typedef struct {
    const ptx_code *code;
    uint32_t *blocks;
    value *values;
    role *roles;
} analysis;

static const value *value_in(const analysis *a, ptx_slot slot)
{
    static const value constant = {0};
    return slot < 0 ? &constant : &a->values[slot];
}

static bool is_sum(const ptx_instruction *in)
{
    return (ptx_opcode_is(in, "add") || ptx_opcode_is(in, "sub")) && in->type->kind == 'f' &&
           in->flags & PTX_MAY_FUSE;
}

static bool passes_on(const analysis *a, const ptx_instruction *in)
{
    return in->slot_count == 2 && in->result_count == 1 && !in->guarded &&
           a->values[in->slots[0]].definitions == 1 &&
           (ptx_opcode_is(in, "mov") || (ptx_opcode_is(in, "neg") && in->type->kind == 'f'));
}

static void find_products(analysis *a)
{
    const ptx_code *code = a->code;
    for (const ptx_instruction *in = code->items; in < code->items + code->count; in++)
        for (int s = 0; s < in->result_count; s++)
            a->values[in->slots[s]].definitions++;
    for (uint32_t i = 0; i < code->count; i++) {
        const ptx_instruction *in = &code->items[i];
        if (passes_on(a, in)) {
            const value *from = value_in(a, in->slots[1]);
            a->values[in->slots[0]] =
                (value){1, from->product, from->negated != ptx_opcode_is(in, "neg")};
        } else if (ptx_opcode_is(in, "mul") && in->type->kind == 'f' && !in->guarded &&
                   (in->flags | PTX_FTZ) == (PTX_MAY_FUSE | PTX_FTZ) &&
                   a->values[in->slots[0]].definitions == 1) {
            a->values[in->slots[0]].product = i + 1;
        }
    }
}

static void count_uses(analysis *a)
{
    for (uint32_t i = 0; i < a->code->count; i++) {
        const ptx_instruction *in = &a->code->items[i];
        for (int s = in->result_count; s < in->slot_count; s++) {
            const uint32_t product = value_in(a, in->slots[s])->product;
            if (!product || (passes_on(a, in) && product <= i))
                continue;
            const ptx_instruction *mul = &a->code->items[product - 1];
            a->roles[product - 1].uses++;
            a->roles[product - 1].needed |=
                !is_sum(in) || product > i || a->blocks[product - 1] != a->blocks[i] ||
                in->type != mul->type || (in->flags ^ mul->flags) & PTX_FTZ ||
                value_in(a, in->slots[3 - s])->product == product;
        }
    }
}

static void fuse(analysis *a, uint32_t product)
{
    role *mul = &a->roles[product - 1];
    mul->fused = true;
    for (uint32_t i = product, left = mul->uses; left; i++) {
        const ptx_instruction *in = &a->code->items[i];
        for (int s = 1; s <= 2 && is_sum(in); s++) {
            const uint32_t other = value_in(a, in->slots[3 - s])->product;
            if (value_in(a, in->slots[s])->product != product)
                continue;
            a->roles[i].operand = s;
            if (other)
                a->roles[other - 1].needed = true;
            left--;
        }
    }
}

static void choose(analysis *a, bool single_uses)
{
    for (uint32_t i = 0; i < a->code->count; i++)
        for (int s = 1; s <= 2 && is_sum(&a->code->items[i]); s++) {
            const uint32_t product = value_in(a, a->code->items[i].slots[s])->product;
            const role *mul = product ? &a->roles[product - 1] : NULL;
            if (mul && !mul->needed && !mul->fused && (mul->uses == 1 || !single_uses))
                fuse(a, product);
        }
}

static ptx_slot copy_of(ptx_unit *unit, ptx_slot slot, const ptx_type *negate_as)
{
    const uint64_t sign = negate_as ? 1ULL << (negate_as->bits - 1) : 0;
    const uint64_t signs = negate_as && negate_as->packed > 1 ? sign << 16 | sign : sign;
    const ptx_instruction copy = {
        .run = ptx_run_xor,
        .hidden = true,
        .result_count = 1,
        .slot_count = 3,
        .slots = {ptx_new_register(unit), slot, ptx_constant(unit, signs)}};
    return ptx_code_add(&unit->code, &copy)->slots[0];
}

static void add_fma(ptx_unit *unit, const analysis *a, ptx_instruction in, int operand)
{
    const value *product = value_in(a, in.slots[operand]);
    const ptx_slot *factors = a->roles[product->product - 1].factors;
    const bool subtracts = ptx_opcode_is(&in, "sub");
    const ptx_slot addend = in.slots[3 - operand];
    in.slots[1] = product->negated != (subtracts && operand == 2)
                      ? copy_of(unit, factors[0], in.type)
                      : factors[0];
    in.slots[2] = factors[1];
    in.slots[3] = subtracts && operand == 1 ? copy_of(unit, addend, in.type) : addend;
    in.slot_count = 4;
    in.opcode = "fma";
    (in.type->bits == 16 ? ptx_make_half_fma : ptx_make_real_fma)(&in);
    ptx_code_add(&unit->code, &in);
}

static void rewrite(ptx_unit *unit, const analysis *a)
{
    const ptx_code *old = a->code;
    uint32_t *starts = kp_alloc(old->count, sizeof *starts);
    for (uint32_t i = 0; i < old->count; i++) {
        const ptx_instruction *in = &old->items[i];
        role *own = &a->roles[i];
        starts[i] = unit->code.count;
        /* A factor that is assigned more than once may have changed by the time of the add. */
        for (int f = 0; f < 2 && own->fused; f++)
            own->factors[f] = value_in(a, in->slots[f + 1])->definitions > 1
                                  ? copy_of(unit, in->slots[f + 1], NULL)
                                  : in->slots[f + 1];
        if (own->operand)
            add_fma(unit, a, *in, own->operand);
        else if (!own->fused)
            ptx_code_add(&unit->code, in);
    }
    ptx_retarget(&unit->code, starts);
    free(starts);
}

void ptx_contract(ptx_unit *unit)
{
    const ptx_code old = unit->code;
    analysis a = {&old, ptx_number_blocks(&old), kp_alloc(old.register_count, sizeof *a.values),
                  kp_alloc(old.count, sizeof *a.roles)};
    find_products(&a);
    count_uses(&a);
    choose(&a, true);
    choose(&a, false);
    unit->code = (ptx_code){.register_count = old.register_count};
    rewrite(unit, &a);
    free(old.items);
    free(a.blocks);
    free(a.values);
    free(a.roles);
}
