#include "harness/backend/ptx/reader/types.h"

#include "harness/support/memory.h"

const ptx_type ptx_f16 = {"f16", 'f', 16, 1, 5, 10};
const ptx_type ptx_f32 = {"f32", 'f', 32, 1, 8, 23};
const ptx_type ptx_f64 = {"f64", 'f', 64, 1, 11, 52};

static const ptx_type OTHERS[] = {
    {"b32", 'b', 32, 1, 0, 0},   {"u32", 'u', 32, 1, 0, 0},    {"s32", 's', 32, 1, 0, 0},
    {"b64", 'b', 64, 1, 0, 0},   {"u64", 'u', 64, 1, 0, 0},    {"s64", 's', 64, 1, 0, 0},
    {"b16", 'b', 16, 1, 0, 0},   {"u16", 'u', 16, 1, 0, 0},    {"s16", 's', 16, 1, 0, 0},
    {"b8", 'b', 8, 1, 0, 0},     {"u8", 'u', 8, 1, 0, 0},      {"s8", 's', 8, 1, 0, 0},
    {"pred", 'p', 1, 1, 0, 0},   {"u4", 'u', 4, 1, 0, 0},      {"s4", 's', 4, 1, 0, 0},
    {"b128", 'b', 128, 1, 0, 0}, {"u16x2", 'u', 16, 2, 0, 0},  {"s16x2", 's', 16, 2, 0, 0},
    {"bf16", 'f', 16, 1, 8, 7},  {"bf16x2", 'f', 16, 2, 8, 7}, {"f16x2", 'f', 16, 2, 5, 10},
    {"e4m3", 'f', 8, 1, 4, 3},   {"e4m3x2", 'f', 8, 2, 4, 3},  {"tf32", 'f', 32, 1, 8, 10},
    {"e5m2", 'f', 8, 1, 5, 2},   {"e5m2x2", 'f', 8, 2, 5, 2},
};

const ptx_type *ptx_type_named(ptx_name name)
{
    static const ptx_type *const reals[] = {&ptx_f32, &ptx_f64, &ptx_f16};
    for (size_t i = 0; i < KP_COUNT(reals); i++)
        if (ptx_name_is(name, reals[i]->name))
            return reals[i];
    for (size_t i = 0; i < KP_COUNT(OTHERS); i++)
        if (ptx_name_is(name, OTHERS[i].name))
            return &OTHERS[i];
    return NULL;
}

ptx_space ptx_space_named(ptx_name name)
{
    static const struct {
        const char *name;
        ptx_space space;
    } spaces[] = {{"global", PTX_GLOBAL},      {"shared", PTX_SHARED},
                  {"shared::cta", PTX_SHARED}, {"shared::cluster", PTX_SHARED},
                  {"local", PTX_LOCAL},        {"const", PTX_CONST},
                  {"param", PTX_PARAM},        {"param::entry", PTX_PARAM},
                  {"param::func", PTX_PARAM}};
    for (size_t i = 0; i < KP_COUNT(spaces); i++)
        if (ptx_name_is(name, spaces[i].name))
            return spaces[i].space;
    return PTX_GENERIC;
}
