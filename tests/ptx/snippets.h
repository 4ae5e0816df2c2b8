/* The lines of opcodes.txt, each made into a kernel, and their inputs. */
#ifndef TESTS_PTX_SNIPPETS_H
#define TESTS_PTX_SNIPPETS_H

#include "harness/support/digest.h"
#include "harness/support/files.h"
#include "harness/support/memory.h"
#include "harness/support/version.h"
#include "tests/ptx/support.h"

#include <math.h>

enum { BLOCKS = 16, THREADS = 64, IN_WORDS = 16, OUT_WORDS = 16 };
enum { IN_BYTES = BLOCKS * THREADS * IN_WORDS * 4, OUT_BYTES = BLOCKS * THREADS * OUT_WORDS * 4 };

typedef struct {
    char answer[24], inputs[4];
    const char *code; /* null for a comment */
} snippet;

static inline kp_strings read_snippets(const char *path)
{
    char *text = NULL;
    size_t length = 0;
    kp_error error;
    kp_strings lines = {0};
    if (kp_read_file(path, 1 << 20, &text, &length, &error))
        kp_strings_split(&lines, text, "\n");
    free(text);
    return lines;
}

static inline snippet parse_snippet(const char *line)
{
    snippet parsed = {0};
    int start = 0;
    if (*line != '#' && sscanf(line, "%23s %3s %n", parsed.answer, parsed.inputs, &start) == 2)
        parsed.code = line + start;
    return parsed;
}

#define SNIPPET_HEADER ".version 8.4\n.target sm_90\n.address_size 64\n"

static inline void append_kernel(char **text, size_t number, const char *code)
{
    kp_append(text,
              ".visible .entry k%zu(.param .u64 inputs, .param .u64 outputs) {\n"
              ".reg .b32 x<16>, y<8>, a, b, c, r, s, i, j, own; .reg .b16 ha, hb, hc, h;\n"
              ".reg .b64 A, B, C, D, R, S, g, out; .reg .pred p, q, k;\n"
              ".shared .align 128 .b8 tile[4096];\n"
              "mov.u32 i, %%tid.x; mov.u32 j, %%ctaid.x; mad.lo.u32 j, j, 64, i;\n"
              "ld.param.u64 g, [inputs]; mad.wide.u32 g, j, 64, g;\n"
              "ld.param.u64 out, [outputs]; mad.wide.u32 out, j, 64, out;\n"
              "mov.u32 own, tile; mad.lo.u32 own, i, 64, own;\n",
              number);
    for (int w = 0; w < IN_WORDS; w += 4)
        kp_append(text,
                  "ld.global.v4.b32 {x%d,x%d,x%d,x%d}, [g+%d];"
                  "st.shared.v4.b32 [own+%d], {x%d,x%d,x%d,x%d};\n",
                  w, w + 1, w + 2, w + 3, 4 * w, 4 * w, w, w + 1, w + 2, w + 3);
    for (int y = 0; y < 8; y++)
        kp_append(text, "mov.b32 y%d, 0;", y);
    kp_append(
        text,
        "bar.sync 0; mov.b32 a, x0; mov.b32 b, x2; mov.b32 c, x4;\n"
        "mov.b64 A, {x0,x1}; mov.b64 B, {x2,x3}; mov.b64 C, {x4,x5}; mov.b64 D, {x6,x7};\n"
        "cvt.u16.u32 ha, a; cvt.u16.u32 hb, b; cvt.u16.u32 hc, c; setp.lt.s32 k, x7, 0;\n"
        "mov.b32 r, 0; mov.b32 s, 0; mov.b16 h, 0; mov.b64 R, 0; mov.b64 S, 0;\n"
        "mov.pred p, 0; mov.pred q, 0;\n"
        "{ %s }\n"
        "cvt.u32.u16 i, h; selp.b32 j, 1, 0, p; @q add.u32 j, j, 2;\n"
        "st.global.v4.b32 [out], {r,s,i,j}; st.global.v2.b64 [out+16], {R,S};\n"
        "st.global.v4.b32 [out+32], {y0,y1,y2,y3}; st.global.v4.b32 [out+48], {y4,y5,y6,y7};\n"
        "ret; }\n",
        code);
}

/* A real number with these fields: an ordinary one, or with `edges`, often a special one. */
static inline uint64_t draw_real(uint64_t bits, int exponent, int fraction, bool edges)
{
    const uint64_t top = (1ULL << exponent) - 1, bias = top / 2, full = (1ULL << fraction) - 1;
    const uint64_t more = kp_random_bits(bits, 1);
    const uint64_t fields[] = {0,
                               0,
                               1,
                               top,
                               top,
                               top - 1,
                               bias,
                               bias - 1,
                               (bits >> 8) % top,
                               (bias + (bits >> 8) % 66) % top};
    const uint64_t fractions[] = {0,          0, 1, full, full / 2 + 1, more & full & ~(full >> 4),
                                  more & full};
    const uint64_t field =
        edges && bits & 2 ? fields[(bits >> 20) % KP_COUNT(fields)] : bias - 3 + (bits >> 20) % 6;
    return (bits & 1) << (exponent + fraction) | field << fraction |
           (edges && bits & 4 ? fractions[(bits >> 40) % KP_COUNT(fractions)] : more & full);
}

static inline uint64_t draw_integer(uint64_t bits)
{
    static const uint64_t edges[] = {0,         1,          UINT64_MAX, 0x7FFF,
                                     0x8000,    0x7FFFFFFF, 0x80000000, 0xFFFFFFFF,
                                     INT64_MAX, 1ULL << 63, 32,         64};
    const uint64_t more = kp_random_bits(bits, 1);
    const uint64_t choices[] = {edges[more % KP_COUNT(edges)], more % 70, more >> (bits >> 8) % 64,
                                more};
    return choices[bits % 4];
}

/* Two words of the kind that the letter names. */
static inline uint64_t draw(char letter, uint64_t seed)
{
    static const char letters[] = "dfhbe";
    static const int exponents[] = {11, 8, 5, 8, 4}, fractions[] = {52, 23, 10, 7, 3};
    const char *found = strchr(letters, letter | 32);
    if (!found)
        return draw_integer(kp_random_bits(seed, 0));
    const int exponent = exponents[found - letters], fraction = fractions[found - letters];
    uint64_t words = 0;
    for (int shift = 0; shift < 64; shift += 1 + exponent + fraction)
        words |= draw_real(kp_random_bits(seed, shift), exponent, fraction, letter >= 'a') << shift;
    return words;
}

static inline void fill_inputs(const snippet *s, uint64_t *inputs)
{
    for (uint64_t i = 0; i < IN_BYTES / 8; i++)
        inputs[i] = draw(s->inputs[s->inputs[1] && i % 8 >= 4], i);
}

/* A digest of the outputs; or for an approximate instruction, the mean of atan(r). */
static inline kp_brief answer_of(const snippet *s, const void *outputs)
{
    if (s->answer[0] != '~')
        return kp_brief_format("%08x", (unsigned)kp_digest(outputs, OUT_BYTES));
    double sum = 0;
    for (int thread = 0; thread < BLOCKS * THREADS; thread++) {
        const float r = ((const float *)outputs)[thread * OUT_WORDS];
        sum += isnan(r) ? 2 : atan((double)r);
    }
    return kp_brief_format("~%.5f", sum / (BLOCKS * THREADS));
}

static inline bool answers_agree(const char *a, const char *b)
{
    return *a == '~' ? fabs(strtod(a + 1, NULL) - strtod(b + 1, NULL)) < 3e-5 : strcmp(a, b) == 0;
}

/* Fails with the reader's error, or the first finding. */
static inline bool interpret(const snippet *s, void *outputs, kp_error *error)
{
    char *text = kp_format(SNIPPET_HEADER);
    append_kernel(&text, 0, s->code);
    ptx_module module;
    ptx_device device = new_device();
    void *pointers[] = {ptx_device_allocate(&device, IN_BYTES, PTX_ALLOCATION, "inputs"),
                        ptx_device_allocate(&device, OUT_BYTES, PTX_ALLOCATION, "outputs")};
    fill_inputs(s, pointers[0]);
    bool ok = ptx_module_read(&module, text, error) &&
              run_kernel(&device, &module, module.functions, BLOCKS, THREADS, pointers, 2, error) &&
              found_nothing(&device, error);
    memcpy(outputs, pointers[1], OUT_BYTES);
    free_device(&device);
    ptx_module_free(&module);
    return ok;
}

#endif
