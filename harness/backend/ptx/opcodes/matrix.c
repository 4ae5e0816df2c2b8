/* mma, wmma and the moves of their fragments. */
#include "harness/backend/ptx/opcodes/access.h"
#include "harness/backend/ptx/opcodes/tensor_core.h"

/* A matrix is held as rows of A, C and D, and as columns of B, so that both run along k. */
enum { MAX_ELEMENTS = 1024, MAX_SUMS = 256 };
enum { TRANSPOSED = 1, SATURATES = 2, ROLE_SHIFT = 2 };
typedef enum { ROLE_A, ROLE_B, ROLE_C } role;

typedef struct {
    unsigned m, n, k;
} shape;

/* A matrix in the registers of a warp. */
typedef struct {
    role role;
    const ptx_type *type;
    unsigned lines, length; /* rows and columns; of B, columns and rows */
    unsigned per_register;
    unsigned registers; /* that it needs; wmma may give it more, which repeat them */
} fragment;

static shape shape_of(const ptx_instruction *in)
{
    return (shape){in->mode >> 16, in->mode >> 8 & 0xFF, in->mode & 0xFF};
}

static fragment fragment_of(shape s, role r, const ptx_type *type)
{
    fragment f = {r,
                  type,
                  r == ROLE_B ? s.n : s.m,
                  r == ROLE_C ? s.n : s.k,
                  type->bits < 32 ? 32U / type->bits : 1,
                  0};
    f.registers = f.lines * f.length / PTX_LANES / f.per_register;
    return f;
}

/* The index of a lane's element. Four lanes share a line of a tile, and a tile has eight lines. */
static unsigned index_of(const fragment *f, uint32_t lane, unsigned element)
{
    const unsigned run = f->role == ROLE_C ? 2 : f->per_register;
    const unsigned tile = (element & (f->registers * f->per_register - 1)) / run;
    const unsigned down = f->lines / 8, along = f->length / (4 * run);
    const unsigned line = 8 * (f->role == ROLE_B ? tile / along : tile % down) + lane / 4;
    const unsigned step = f->role == ROLE_B ? tile % along : tile / down;
    return line * f->length + (4 * step + lane % 4) * run + element % run;
}

static uint64_t element_in(const fragment *f, uint64_t bits, unsigned element)
{
    return bits >> element % f->per_register * f->type->bits & ptx_width_of(f->type).mask;
}

static void gather(const ptx_warp *warp, const ptx_instruction *in, unsigned slot,
                   const fragment *f, ptx_factor *matrix)
{
    for (unsigned e = 0; e < f->registers * f->per_register; e++) {
        const uint64_t *row = ptx_read(warp, in, slot + e / f->per_register);
        const unsigned corner = index_of(f, 0, e), step = index_of(f, 1, e) - corner;
        for (uint32_t lane = 0; lane < PTX_LANES; lane++)
            matrix[corner + lane / 4 * f->length + lane % 4 * step] =
                ptx_factor_of(f->type, element_in(f, row[lane], e));
    }
}

static void scatter(const ptx_warp *warp, const ptx_instruction *in, const fragment *f,
                    const uint64_t *matrix)
{
    const uint64_t mask = ptx_width_of(f->type).mask;
    for (unsigned r = 0; r < in->result_count; r++) {
        ptx_row row = {0};
        for (unsigned i = 0; i < f->per_register; i++) {
            const unsigned e = r * f->per_register + i;
            const unsigned corner = index_of(f, 0, e), step = index_of(f, 1, e) - corner;
            for (uint32_t lane = 0; lane < PTX_LANES; lane++)
                row[lane] |= (matrix[corner + lane / 4 * f->length + lane % 4 * step] & mask)
                             << i * f->type->bits;
        }
        ptx_write(warp, in, r, PTX_ALL_LANES, row);
    }
}

static bool is_whole(const ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    if (lanes != PTX_ALL_LANES)
        ptx_fault(warp, in, ptx_first_lane(lanes), "a matrix operation needs a whole warp",
                  "has only the lanes 0x%08x with it", lanes);
    ptx_order_meet(warp->order, lanes);
    return lanes == PTX_ALL_LANES;
}

/* The offsets are the first slots of A, B and C. */
static void run_mma(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    if (!is_whole(warp, in, lanes))
        return;
    const shape s = shape_of(in);
    static ptx_factor matrices[3][MAX_ELEMENTS];
    static uint64_t sums[MAX_SUMS];
    for (role r = ROLE_A; r <= ROLE_C; r++) {
        const fragment f = fragment_of(s, r, in->matrix_types[r]);
        gather(warp, in, (unsigned)in->offsets[r], &f, matrices[r]);
    }
    const unsigned most = in->matrix_types[ROLE_A]->bits != 32 ? 16
                          : ptx_opcode_is(in, "wmma")          ? 4
                                                               : 8;
    for (unsigned i = 0; i < s.m * s.n; i++)
        sums[i] = ptx_tensor_dot(in->matrix_types[ROLE_A], &matrices[ROLE_A][i / s.n * s.k],
                                 &matrices[ROLE_B][i % s.n * s.k], s.k, most, in->type,
                                 matrices[ROLE_C][i], in->flags & SATURATES);
    const fragment d = fragment_of(s, ROLE_C, in->type);
    scatter(warp, in, &d, sums);
}

/* Each row or column in memory starts at a multiple of 16 bytes, or of its size if that is less. */
static bool lines_are_aligned(const ptx_warp *warp, const ptx_instruction *in,
                              uint64_t stride_bytes, unsigned line_bytes)
{
    const unsigned alignment = line_bytes < 16 ? line_bytes : 16;
    const uint64_t address = ptx_read(warp, in, in->result_count)[0] + in->offsets[0];
    if (address % alignment)
        ptx_fault(warp, in, 0, "misaligned address",
                  "gives wmma a matrix that is not aligned to %u bytes", alignment);
    else if (stride_bytes % alignment)
        ptx_fault(warp, in, 0, "misaligned address",
                  "gives wmma a leading dimension of %llu bytes, which is no multiple of %u,",
                  (unsigned long long)stride_bytes, alignment);
    else
        return true;
    return false;
}

/* wmma.load and wmma.store: the stride is the slot before the mask. */
static void run_wmma_move(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    if (!is_whole(warp, in, lanes))
        return;
    const fragment f = fragment_of(shape_of(in), in->flags >> ROLE_SHIFT, in->type);
    const bool loads = in->result_count, across = in->flags & TRANSPOSED;
    const uint32_t given = (uint32_t)ptx_read(warp, in, in->slot_count - 2U)[0];
    const uint64_t stride = given ? given : across ? f.lines : f.length;
    const unsigned size = ptx_type_bytes(in->type);
    const unsigned run = across ? 1 : f.per_register;
    if (!lines_are_aligned(warp, in, stride * size, (across ? f.lines : f.length) * size))
        return;
    static uint64_t matrix[MAX_ELEMENTS];
    for (unsigned e = 0; e < f.registers * f.per_register; e += run) {
        const unsigned corner = index_of(&f, 0, e), step = index_of(&f, 1, e) - corner;
        ptx_request request;
        ptx_request_start(&request, warp, in, loads ? PTX_LOAD : PTX_STORE, lanes, size * run,
                          in->result_count, 0);
        for (uint32_t lane = 0; lane < PTX_LANES; lane++) {
            const uint64_t line = corner / f.length + lane / 4,
                           at = corner % f.length + lane % 4 * step;
            request.addresses[lane] += size * (across ? at * stride + line : line * stride + at);
            if (!loads)
                ptx_store_bits(request.stored[lane], size * run,
                               ptx_read(warp, in, 1 + e / f.per_register)[lane] >>
                                   e % f.per_register * in->type->bits);
        }
        if (!ptx_access(warp, in, &request))
            return;
        for (uint32_t lane = 0; loads && lane < PTX_LANES; lane++)
            for (unsigned i = 0; i < run; i++)
                matrix[corner + lane / 4 * f.length + lane % 4 * step + i] =
                    ptx_load_bits(request.data[lane] + i * size, size);
    }
    scatter(warp, in, &f, matrix);
    ptx_order_sync_warp(warp->order, lanes);
}

/* Which of an 8 x 8 matrix's elements is this half of a lane's register. */
static unsigned half_index(const ptx_instruction *in, uint32_t lane, unsigned half)
{
    const unsigned row = lane / 4, column = lane % 4 * 2 + half;
    return in->flags & TRANSPOSED ? 8 * column + row : 8 * row + column;
}

/* ldmatrix and stmatrix: each of the first lanes gives the address of one row. */
static void run_rows_move(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    if (!is_whole(warp, in, lanes))
        return;
    const bool loads = in->result_count;
    ptx_request request;
    ptx_request_start(&request, warp, in, loads ? PTX_LOAD : PTX_STORE,
                      PTX_ALL_LANES >> (32 - 8 * in->vector), 16, in->result_count, 0);
    if (loads && !ptx_access(warp, in, &request))
        return;
    for (unsigned m = 0; m < in->vector; m++)
        for (uint32_t lane = 0; lane < PTX_LANES; lane++) {
            uint64_t pair = loads ? 0 : ptx_read(warp, in, 1 + m)[lane];
            for (unsigned half = 0; half < 2; half++) {
                const unsigned at = half_index(in, lane, half);
                if (loads)
                    pair |= ptx_load_bits(request.data[8 * m + at / 8] + at % 8 * 2, 2)
                            << 16 * half;
                else
                    ptx_store_bits(request.stored[8 * m + at / 8] + at % 8 * 2, 2,
                                   pair >> 16 * half);
            }
            if (loads)
                ptx_result(warp, in, m)[lane] = pair;
        }
    if (!loads)
        ptx_access(warp, in, &request);
    ptx_order_sync_warp(warp->order, lanes);
}

static void run_transpose(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    ptx_row results = {0};
    for (uint32_t lane = 0; lane < PTX_LANES; lane++)
        for (unsigned half = 0; half < 2; half++) {
            const unsigned at = half_index(in, lane, half);
            results[lane] |= (ptx_read(warp, in, 1)[at / 2] >> at % 2 * 16 & 0xFFFF) << 16 * half;
        }
    if (is_whole(warp, in, lanes))
        ptx_write(warp, in, 0, lanes, results);
}

static void take_shape(ptx_decoding *d)
{
    static const shape shapes[] = {{16, 8, 16},  {16, 8, 8},  {16, 8, 4},  {16, 8, 32},
                                   {16, 8, 64},  {8, 8, 4},   {8, 8, 16},  {8, 8, 32},
                                   {16, 16, 16}, {16, 16, 8}, {32, 8, 16}, {8, 32, 16}};
    for (const shape *s = shapes; s < shapes + sizeof shapes / sizeof *s; s++)
        if (ptx_take(d, kp_brief_format("m%un%uk%u", s->m, s->n, s->k).text))
            d->in.mode = s->m << 16 | s->n << 8 | s->k;
    d->unsupported |= !d->in.mode;
}

/* Binds the operands, and then the mask of a whole warp. */
static void bind_for_warp(ptx_decoding *d, const char *pattern)
{
    ptx_take(d, "sync");
    ptx_take(d, "aligned");
    ptx_bind(d, pattern);
    ptx_add_slot(d, ptx_constant(d->unit, PTX_ALL_LANES));
    d->in.flow = PTX_COLLECTIVE;
    d->in.vector = d->in.vector ? d->in.vector : 1;
}

static bool fits(const ptx_decoding *d, uint32_t operand, role r, const ptx_type *type)
{
    if (!type || type->packed > 1 || type->bits < (r == ROLE_C ? 16 : 4))
        return false;
    const fragment f = fragment_of(shape_of(&d->in), r, type);
    return f.registers && (r == ROLE_C || f.length % (4 * f.per_register) == 0) &&
           d->widths[operand] >= f.registers;
}

/* Fragments lie in registers in one way, whatever order their matrices had in memory. */
static void decode_mma(ptx_decoding *d)
{
    ptx_instruction *in = &d->in;
    const bool halves = d->type_count == 2; /* wmma leaves out the types of f16 factors */
    take_shape(d);
    ptx_take_one(d, "row col");
    ptx_take_one(d, "row col");
    ptx_take(d, "rn");
    in->run = run_mma;
    in->flags = ptx_take(d, "satfinite") ? SATURATES : 0;
    in->matrix_types[ROLE_A] = halves ? &ptx_f16 : d->types[1];
    in->matrix_types[ROLE_B] = halves ? &ptx_f16 : d->types[2];
    in->matrix_types[ROLE_C] = d->types[halves ? 1 : 3];
    bind_for_warp(d, "DSSS");
    d->unsupported |= !fits(d, 0, ROLE_C, in->type);
    for (role r = ROLE_A; r <= ROLE_C; r++) {
        in->offsets[r] = (r ? in->offsets[r - 1] : 0) + d->widths[r];
        d->unsupported |= !fits(d, r + 1, r, in->matrix_types[r]);
    }
}

static void decode_wmma(ptx_decoding *d)
{
    const int step = ptx_take_one(d, "load store mma");
    if (step == 2) {
        decode_mma(d);
        return;
    }
    const int letter = ptx_take_one(d, "a b");
    const role r = letter < 0 ? ROLE_C : (role)letter;
    ptx_take_one(d, "c d");
    take_shape(d);
    d->in.flags =
        r << ROLE_SHIFT | ((ptx_take_one(d, "row col") == 1) != (r == ROLE_B) ? TRANSPOSED : 0);
    bind_for_warp(d, step ? "aS?s" : "Da?s");
    d->unsupported |= step < 0 || !fits(d, step != 0, r, d->in.type) || d->in.type->bits < 8;
}

static void decode_rows_move(ptx_decoding *d)
{
    const bool loads = ptx_opcode_is(&d->in, "ldmatrix");
    const int count = ptx_take_one(d, "x1 x2 x4");
    d->in.vector = (uint8_t)(count < 0 ? 1 : 1 << count);
    d->in.flags = ptx_take(d, "trans") ? TRANSPOSED : 0;
    d->unsupported |= !ptx_take(d, "m8n8");
    bind_for_warp(d, d->in.run == run_transpose ? "ds" : loads ? "Da" : "aS");
    d->malformed |= d->widths[!loads] != d->in.vector;
}

const ptx_opcode ptx_matrix_opcodes[] = {
    {"mma", NULL, NULL, NULL, decode_mma, 0},
    {"wmma", NULL, NULL, run_wmma_move, decode_wmma, 0},
    {"ldmatrix", "b", NULL, run_rows_move, decode_rows_move, 0},
    {"stmatrix", "b", NULL, run_rows_move, decode_rows_move, 0},
    {"movmatrix", "b", NULL, run_transpose, decode_rows_move, 0},
    {0},
};
