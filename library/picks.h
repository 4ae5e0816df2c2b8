/* Written by `kernproof pick`: the fastest variant for each GPU, operation and size. */
// clang-format off
#ifndef KERNPROOF_PICKS_H
#define KERNPROOF_PICKS_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifndef KP_PICK_DEFINED
#define KP_PICK_DEFINED
typedef struct {
    const char *gpu;
    int32_t sm, multiprocessors;
    const char *op;
    const char *settings; /* where it was measured: "n=4096 degree=4" */
    int64_t from, to;     /* the values of the first size that it is for */
    const char *variant;
    const char *knobs; /* "block=256 items=2" */
    double median_us;
} kp_pick;
#endif

static const kp_pick kp_picks[] = {
    {"NVIDIA H100 80GB HBM3", 90, 132, "cab_to_cxyz", "n=10000 func=100", 0, 31622, "factored", "", 2094.08},
    {"NVIDIA H100 80GB HBM3", 90, 132, "cab_to_cxyz", "n=100000 func=100", 31623, INT64_MAX, "factored", "", 150.624},
    {"NVIDIA H100 80GB HBM3", 90, 132, "cab_to_cxyz", "n=100000 func=200", 0, INT64_MAX, "factored", "", 767.728},
    {"NVIDIA H100 80GB HBM3", 90, 132, "collocate", "n=50000 func=100 orthorhombic=0", 0, INT64_MAX, "tiled", "side=26 warps=32 waves=4", 251.984},
    {"NVIDIA H100 80GB HBM3", 90, 132, "collocate", "n=5000 func=100 orthorhombic=1", 0, 29881, "columns", "warps=4", 606.16},
    {"NVIDIA H100 80GB HBM3", 90, 132, "collocate", "n=50000 func=100 orthorhombic=1", 29882, 56304, "tiled", "side=26 warps=32 waves=4", 1247.48},
    {"NVIDIA H100 80GB HBM3", 90, 132, "collocate", "n=100000 func=100 orthorhombic=1", 56305, 223606, "columns", "warps=4", 4349.85},
    {"NVIDIA H100 80GB HBM3", 90, 132, "collocate", "n=500000 func=100 orthorhombic=1", 223607, INT64_MAX, "columns", "warps=4", 22987.8},
    {"NVIDIA H100 80GB HBM3", 90, 132, "cxyz_to_cab", "n=10000 func=100", 0, 31622, "factored", "", 1250.56},
    {"NVIDIA H100 80GB HBM3", 90, 132, "cxyz_to_cab", "n=100000 func=100", 31623, INT64_MAX, "factored", "", 132.384},
    {"NVIDIA H100 80GB HBM3", 90, 132, "cxyz_to_cab", "n=100000 func=200", 0, INT64_MAX, "factored", "", 903.328},
    {"NVIDIA H100 80GB HBM3", 90, 132, "hashgrid_backward", "n=1048576 dims=3 levels=16 features=2 log2_size=19 base_resolution=16 growth=1.3819 grid=hash hash=coherent_prime interpolation=linear layout=soa dtype=bf16", 0, INT64_MAX, "paired", "group=4", 949.44},
    {"NVIDIA H100 80GB HBM3", 90, 132, "hashgrid_backward", "n=1048576 dims=3 levels=16 features=2 log2_size=19 base_resolution=16 growth=1.3819 grid=hash hash=coherent_prime interpolation=linear layout=soa dtype=f16", 0, INT64_MAX, "paired", "group=4", 1037.22},
    {"NVIDIA H100 80GB HBM3", 90, 132, "hashgrid_backward", "n=1048576 dims=3 levels=16 features=2 log2_size=19 base_resolution=16 growth=1.3819 grid=hash hash=coherent_prime interpolation=linear layout=soa dtype=f32", 0, INT64_MAX, "paired", "group=4", 1025.26},
    {"NVIDIA H100 80GB HBM3", 90, 132, "hashgrid_backward_input", "n=1048576 dims=3 levels=16 features=2 log2_size=19 base_resolution=16 growth=1.3819 grid=hash hash=coherent_prime interpolation=linear layout=soa dtype=f16", 0, INT64_MAX, "paired", "group=4 reuse=4", 469.888},
    {"NVIDIA H100 80GB HBM3", 90, 132, "hashgrid_backward_input", "n=1048576 dims=3 levels=16 features=2 log2_size=19 base_resolution=16 growth=1.3819 grid=hash hash=coherent_prime interpolation=linear layout=soa dtype=f32", 0, INT64_MAX, "paired", "group=4 reuse=4", 562.064},
    {"NVIDIA H100 80GB HBM3", 90, 132, "hashgrid_double_backward", "n=1048576 dims=3 levels=16 features=2 log2_size=19 base_resolution=16 growth=1.3819 grid=hash hash=coherent_prime interpolation=linear layout=soa dtype=f16", 0, INT64_MAX, "paired", "group=4 reuse=4", 1531.9},
    {"NVIDIA H100 80GB HBM3", 90, 132, "hashgrid_double_backward", "n=1048576 dims=3 levels=16 features=2 log2_size=19 base_resolution=16 growth=1.3819 grid=hash hash=coherent_prime interpolation=linear layout=soa dtype=f32", 0, INT64_MAX, "paired", "group=4 reuse=4", 1624.66},
    {"NVIDIA H100 80GB HBM3", 90, 132, "hashgrid_forward", "n=1048576 dims=3 levels=16 features=2 log2_size=19 base_resolution=16 growth=1.3819 grid=hash hash=coherent_prime interpolation=linear layout=soa dtype=bf16", 0, INT64_MAX, "paired", "group=1 reuse=4", 436.432},
    {"NVIDIA H100 80GB HBM3", 90, 132, "hashgrid_forward", "n=1048576 dims=3 levels=16 features=2 log2_size=19 base_resolution=16 growth=1.3819 grid=hash hash=coherent_prime interpolation=linear layout=soa dtype=f16", 0, INT64_MAX, "paired", "group=1 reuse=4", 393.304},
    {"NVIDIA H100 80GB HBM3", 90, 132, "hashgrid_forward", "n=1048576 dims=3 levels=16 features=2 log2_size=19 base_resolution=16 growth=1.3819 grid=hash hash=coherent_prime interpolation=linear layout=soa dtype=f32", 0, INT64_MAX, "paired", "group=1 reuse=4", 460.774},
    {"NVIDIA H100 80GB HBM3", 90, 132, "integrate", "n=50000 func=100 orthorhombic=0 forces=0", 0, INT64_MAX, "columns", "warps=4", 203.856},
    {"NVIDIA H100 80GB HBM3", 90, 132, "integrate", "n=5000 func=100 orthorhombic=1 forces=0", 0, 15811, "columns", "warps=4", 810.464},
    {"NVIDIA H100 80GB HBM3", 90, 132, "integrate", "n=50000 func=100 orthorhombic=1 forces=0", 15812, 70710, "columns", "warps=4", 801.454},
    {"NVIDIA H100 80GB HBM3", 90, 132, "integrate", "n=100000 func=100 orthorhombic=1 forces=0", 70711, 223606, "columns", "warps=4", 2818.36},
    {"NVIDIA H100 80GB HBM3", 90, 132, "integrate", "n=500000 func=100 orthorhombic=1 forces=0", 223607, INT64_MAX, "columns", "warps=4", 11362.9},
    {"NVIDIA H100 80GB HBM3", 90, 132, "permuto_backward", "n=1048576 dims=3 levels=16 features=2 log2_size=19 base_scale=16 growth=1.3819 shift_seed=1337 layout=soa dtype=f16", 0, INT64_MAX, "sorted", "group=2", 1167.34},
    {"NVIDIA H100 80GB HBM3", 90, 132, "permuto_backward", "n=1048576 dims=3 levels=16 features=2 log2_size=19 base_scale=16 growth=2 shift_seed=1337 layout=soa dtype=f16", 0, INT64_MAX, "sorted", "group=2", 1251.65},
    {"NVIDIA H100 80GB HBM3", 90, 132, "permuto_backward", "n=1048576 dims=3 levels=16 features=2 log2_size=19 base_scale=16 growth=2 shift_seed=1337 layout=soa dtype=f32", 0, INT64_MAX, "sorted", "group=2", 1242.59},
    {"NVIDIA H100 80GB HBM3", 90, 132, "permuto_forward", "n=1048576 dims=3 levels=16 features=2 log2_size=19 base_scale=16 growth=1.3819 shift_seed=1337 layout=soa dtype=f16", 0, INT64_MAX, "sorted", "group=1", 404.016},
    {"NVIDIA H100 80GB HBM3", 90, 132, "permuto_forward", "n=1048576 dims=3 levels=16 features=2 log2_size=19 base_scale=16 growth=2 shift_seed=1337 layout=soa dtype=f16", 0, INT64_MAX, "sorted", "group=1", 456.256},
    {"NVIDIA H100 80GB HBM3", 90, 132, "permuto_forward", "n=1048576 dims=3 levels=16 features=2 log2_size=19 base_scale=16 growth=2 shift_seed=1337 layout=soa dtype=f32", 0, INT64_MAX, "sorted", "group=1", 473.728},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_backward", "n=4194304 degree=4 layout=aos phase=cs dtype=bf16", 0, INT64_MAX, "recompute", "block=128", 73.152},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_backward", "n=4194304 degree=4 layout=aos phase=cs dtype=f16", 0, INT64_MAX, "recompute", "block=128", 73.184},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_backward", "n=16384 degree=4 layout=aos phase=cs dtype=f32", 0, 46340, "recompute", "block=128", 4.832},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_backward", "n=131072 degree=4 layout=aos phase=cs dtype=f32", 46341, 370727, "recompute", "block=128", 7.616},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_backward", "n=1048576 degree=4 layout=aos phase=cs dtype=f32", 370728, 2097152, "recompute", "block=128", 29.184},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_backward", "n=4194304 degree=4 layout=aos phase=cs dtype=f32", 2097153, INT64_MAX, "recompute", "block=128", 115.792},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_backward", "n=4194304 degree=4 layout=soa phase=cs dtype=bf16", 0, INT64_MAX, "recompute", "block=128", 72.976},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_backward", "n=4194304 degree=4 layout=soa phase=cs dtype=f16", 0, INT64_MAX, "recompute", "block=128", 73.008},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_backward", "n=4194304 degree=4 layout=soa phase=cs dtype=f32", 0, INT64_MAX, "recompute", "block=128", 111.456},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_backward", "n=4194304 degree=8 layout=aos phase=cs dtype=bf16", 0, INT64_MAX, "recompute", "block=128", 202.848},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_backward", "n=4194304 degree=8 layout=aos phase=cs dtype=f16", 0, INT64_MAX, "recompute", "block=128", 202.848},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_backward", "n=4194304 degree=8 layout=aos phase=cs dtype=f32", 0, INT64_MAX, "recompute", "block=128", 377.168},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_backward", "n=4194304 degree=8 layout=soa phase=cs dtype=bf16", 0, INT64_MAX, "recompute", "block=128", 208.4},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_backward", "n=4194304 degree=8 layout=soa phase=cs dtype=f16", 0, INT64_MAX, "recompute", "block=128", 208.768},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_backward", "n=4194304 degree=8 layout=soa phase=cs dtype=f32", 0, INT64_MAX, "recompute", "block=128", 374.416},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_backward_stored", "n=16384 degree=4 layout=aos phase=cs dtype=f32", 0, 46340, "warp", "block=256", 5.856},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_backward_stored", "n=131072 degree=4 layout=aos phase=cs dtype=f32", 46341, 370727, "warp", "block=256", 14.912},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_backward_stored", "n=1048576 degree=4 layout=aos phase=cs dtype=f32", 370728, 2097152, "warp", "block=256", 94.944},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_backward_stored", "n=4194304 degree=4 layout=aos phase=cs dtype=f32", 2097153, INT64_MAX, "warp", "block=256", 368.208},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_backward_stored", "n=4194304 degree=8 layout=aos phase=cs dtype=f32", 0, INT64_MAX, "warp", "block=256", 1408.67},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=1000000 degree=4 layout=aos phase=cs dtype=bf16 jacobian=0", 0, 2048000, "staged", "block=128 warps=16 l2_parts=8", 16.608},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=4194304 degree=4 layout=aos phase=cs dtype=bf16 jacobian=0", 2048001, INT64_MAX, "staged", "block=128 warps=16 l2_parts=8", 61.6},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=1000000 degree=4 layout=aos phase=cs dtype=f16 jacobian=0", 0, 2048000, "staged", "block=128 warps=16 l2_parts=8", 16.608},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=4194304 degree=4 layout=aos phase=cs dtype=f16 jacobian=0", 2048001, INT64_MAX, "staged", "block=128 warps=16 l2_parts=8", 61.792},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=16384 degree=4 layout=aos phase=cs dtype=f32 jacobian=0", 0, 46340, "staged", "block=128 warps=16 l2_parts=8", 4.768},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=131072 degree=4 layout=aos phase=cs dtype=f32 jacobian=0", 46341, 362038, "staged", "block=128 warps=16 l2_parts=8", 6.592},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=1000000 degree=4 layout=aos phase=cs dtype=f32 jacobian=0", 362039, 1024000, "staged", "block=128 warps=16 l2_parts=8", 25.952},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=1048576 degree=4 layout=aos phase=cs dtype=f32 jacobian=0", 1024001, 2097152, "staged", "block=128 warps=16 l2_parts=8", 27.136},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=4194304 degree=4 layout=aos phase=cs dtype=f32 jacobian=0", 2097153, INT64_MAX, "staged", "block=128 warps=16 l2_parts=8", 104.064},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=1000000 degree=4 layout=aos phase=cs dtype=f32 jacobian=1", 0, 2048000, "staged", "block=128 warps=16 l2_parts=8", 84.864},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=4194304 degree=4 layout=aos phase=cs dtype=f32 jacobian=1", 2048001, INT64_MAX, "staged", "block=128 warps=16 l2_parts=8", 355.28},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=1000000 degree=4 layout=aos phase=none dtype=f32 jacobian=0", 0, 2048000, "staged", "block=128 warps=16 l2_parts=8", 25.952},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=4194304 degree=4 layout=aos phase=none dtype=f32 jacobian=0", 2048001, INT64_MAX, "staged", "block=128 warps=16 l2_parts=8", 104.32},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=1000000 degree=4 layout=soa phase=cs dtype=bf16 jacobian=0", 0, 1159715, "naive_soa", "", 16.256},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=4194304 degree=4 layout=soa phase=cs dtype=bf16 jacobian=0", 1159716, INT64_MAX, "soa", "block=128 warps=12 l2_parts=8", 63.648},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=1000000 degree=4 layout=soa phase=cs dtype=f16 jacobian=0", 0, 1064531, "naive_soa", "", 16.288},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=4194304 degree=4 layout=soa phase=cs dtype=f16 jacobian=0", 1064532, INT64_MAX, "soa", "block=128 warps=12 l2_parts=8", 63.552},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=1000000 degree=4 layout=soa phase=cs dtype=f32 jacobian=0", 0, 2048000, "soa", "block=128 warps=12 l2_parts=8", 26.016},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=4194304 degree=4 layout=soa phase=cs dtype=f32 jacobian=0", 2048001, INT64_MAX, "soa", "block=128 warps=12 l2_parts=8", 105.664},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=1000000 degree=8 layout=aos phase=cs dtype=bf16 jacobian=0", 0, 2048000, "staged", "block=128 warps=16 l2_parts=8", 45.344},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=4194304 degree=8 layout=aos phase=cs dtype=bf16 jacobian=0", 2048001, INT64_MAX, "staged", "block=128 warps=16 l2_parts=8", 188.032},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=1000000 degree=8 layout=aos phase=cs dtype=f16 jacobian=0", 0, 2048000, "staged", "block=128 warps=16 l2_parts=8", 45.184},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=4194304 degree=8 layout=aos phase=cs dtype=f16 jacobian=0", 2048001, INT64_MAX, "staged", "block=128 warps=16 l2_parts=8", 187.744},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=1000000 degree=8 layout=aos phase=cs dtype=f32 jacobian=0", 0, 2048000, "staged", "block=128 warps=16 l2_parts=8", 84.64},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=4194304 degree=8 layout=aos phase=cs dtype=f32 jacobian=0", 2048001, INT64_MAX, "staged", "block=128 warps=16 l2_parts=8", 354.96},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=1000000 degree=8 layout=aos phase=cs dtype=f32 jacobian=1", 0, 2048000, "staged", "block=128 warps=16 l2_parts=8", 326.544},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=4194304 degree=8 layout=aos phase=cs dtype=f32 jacobian=1", 2048001, INT64_MAX, "staged", "block=128 warps=16 l2_parts=8", 1368.99},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=1000000 degree=8 layout=soa phase=cs dtype=bf16 jacobian=0", 0, 2048000, "soa", "block=128 warps=12 l2_parts=8", 47.264},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=4194304 degree=8 layout=soa phase=cs dtype=bf16 jacobian=0", 2048001, INT64_MAX, "soa", "block=128 warps=12 l2_parts=8", 192.624},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=1000000 degree=8 layout=soa phase=cs dtype=f16 jacobian=0", 0, 2048000, "soa", "block=128 warps=12 l2_parts=8", 47.2},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=4194304 degree=8 layout=soa phase=cs dtype=f16 jacobian=0", 2048001, INT64_MAX, "soa", "block=128 warps=12 l2_parts=8", 192.688},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=1000000 degree=8 layout=soa phase=cs dtype=f32 jacobian=0", 0, 2048000, "soa", "block=128 warps=12 l2_parts=8", 86.128},
    {"NVIDIA H100 80GB HBM3", 90, 132, "sh_forward", "n=4194304 degree=8 layout=soa phase=cs dtype=f32 jacobian=0", 2048001, INT64_MAX, "soa", "block=128 warps=12 l2_parts=8", 361.6},
    {"NVIDIA H100 80GB HBM3", 90, 132, "splat_backward", "n=2621440 height=3238 width=3238 channels=3 dmax=0.0316 dtype=f32", 0, INT64_MAX, "tiled", "warps=4 jobs=32", 1534.22},
    {"NVIDIA H100 80GB HBM3", 90, 132, "splat_backward", "n=327680 height=1619 width=2429 channels=3 dmax=0.0632 dtype=f32", 0, INT64_MAX, "tiled", "warps=4 jobs=32", 595.184},
    {"NVIDIA H100 80GB HBM3", 90, 132, "splat_backward", "n=262144 height=1024 width=1024 channels=3 dmax=0.1 dtype=bf16", 0, INT64_MAX, "tiled", "warps=4 jobs=32", 167.456},
    {"NVIDIA H100 80GB HBM3", 90, 132, "splat_backward", "n=262144 height=1024 width=1024 channels=3 dmax=0.1 dtype=f16", 0, INT64_MAX, "tiled", "warps=4 jobs=32", 167.248},
    {"NVIDIA H100 80GB HBM3", 90, 132, "splat_backward", "n=262144 height=1024 width=1024 channels=3 dmax=0.1 dtype=f32", 0, INT64_MAX, "tiled", "warps=4 jobs=32", 167.28},
    {"NVIDIA H100 80GB HBM3", 90, 132, "splat_backward", "n=32768 height=512 width=768 channels=3 dmax=0.2 dtype=bf16", 0, INT64_MAX, "tiled", "warps=4 jobs=32", 80.96},
    {"NVIDIA H100 80GB HBM3", 90, 132, "splat_backward", "n=32768 height=512 width=768 channels=3 dmax=0.2 dtype=f16", 0, INT64_MAX, "tiled", "warps=4 jobs=32", 80.736},
    {"NVIDIA H100 80GB HBM3", 90, 132, "splat_backward", "n=32768 height=512 width=768 channels=3 dmax=0.2 dtype=f32", 0, INT64_MAX, "tiled", "warps=4 jobs=32", 100.408},
    {"NVIDIA H100 80GB HBM3", 90, 132, "splat_backward", "n=4096 height=256 width=256 channels=3 dmax=100 dtype=bf16", 0, INT64_MAX, "tiled", "warps=4 jobs=32", 82.368},
    {"NVIDIA H100 80GB HBM3", 90, 132, "splat_backward", "n=4096 height=256 width=256 channels=3 dmax=100 dtype=f16", 0, INT64_MAX, "tiled", "warps=4 jobs=32", 82.176},
    {"NVIDIA H100 80GB HBM3", 90, 132, "splat_backward", "n=4096 height=256 width=256 channels=3 dmax=100 dtype=f32", 0, INT64_MAX, "tiled", "warps=4 jobs=32", 81.568},
    {"NVIDIA H100 80GB HBM3", 90, 132, "splat_backward", "n=32768 height=512 width=512 channels=3 dmax=100 dtype=f32", 0, INT64_MAX, "tiled", "warps=4 jobs=32", 63.008},
    {"NVIDIA H100 80GB HBM3", 90, 132, "splat_forward", "n=2621440 height=3238 width=3238 channels=3 dmax=0.0316 dtype=f32 accumulate=0", 0, INT64_MAX, "tiled", "warps=4 jobs=32", 926.656},
    {"NVIDIA H100 80GB HBM3", 90, 132, "splat_forward", "n=327680 height=1619 width=2429 channels=3 dmax=0.0632 dtype=f32 accumulate=0", 0, INT64_MAX, "tiled", "warps=4 jobs=32", 359.392},
    {"NVIDIA H100 80GB HBM3", 90, 132, "splat_forward", "n=262144 height=1024 width=1024 channels=3 dmax=0.1 dtype=bf16 accumulate=0", 0, INT64_MAX, "tiled", "warps=4 jobs=32", 103.232},
    {"NVIDIA H100 80GB HBM3", 90, 132, "splat_forward", "n=262144 height=1024 width=1024 channels=3 dmax=0.1 dtype=f16 accumulate=0", 0, INT64_MAX, "tiled", "warps=4 jobs=32", 103.328},
    {"NVIDIA H100 80GB HBM3", 90, 132, "splat_forward", "n=262144 height=1024 width=1024 channels=3 dmax=0.1 dtype=f32 accumulate=0", 0, INT64_MAX, "tiled", "warps=4 jobs=32", 103.184},
    {"NVIDIA H100 80GB HBM3", 90, 132, "splat_forward", "n=32768 height=512 width=768 channels=3 dmax=0.2 dtype=bf16 accumulate=0", 0, INT64_MAX, "tiled", "warps=4 jobs=32", 53.808},
    {"NVIDIA H100 80GB HBM3", 90, 132, "splat_forward", "n=32768 height=512 width=768 channels=3 dmax=0.2 dtype=f16 accumulate=0", 0, INT64_MAX, "tiled", "warps=4 jobs=32", 53.568},
    {"NVIDIA H100 80GB HBM3", 90, 132, "splat_forward", "n=32768 height=512 width=768 channels=3 dmax=0.2 dtype=f32 accumulate=0", 0, INT64_MAX, "tiled", "warps=4 jobs=32", 63.7704},
    {"NVIDIA H100 80GB HBM3", 90, 132, "splat_forward", "n=4096 height=256 width=256 channels=3 dmax=100 dtype=bf16 accumulate=0", 0, INT64_MAX, "tiled", "warps=4 jobs=32", 54.72},
    {"NVIDIA H100 80GB HBM3", 90, 132, "splat_forward", "n=4096 height=256 width=256 channels=3 dmax=100 dtype=f16 accumulate=0", 0, INT64_MAX, "tiled", "warps=4 jobs=32", 54.56},
    {"NVIDIA H100 80GB HBM3", 90, 132, "splat_forward", "n=4096 height=256 width=256 channels=3 dmax=100 dtype=f32 accumulate=0", 0, INT64_MAX, "tiled", "warps=4 jobs=32", 54.64},
    {"NVIDIA H100 80GB HBM3", 90, 132, "splat_forward", "n=32768 height=512 width=512 channels=3 dmax=100 dtype=f32 accumulate=0", 0, INT64_MAX, "tiled", "warps=4 jobs=32", 46.08},
    {"NVIDIA H100 80GB HBM3", 90, 132, "tokens_decode", "n=16384", 0, 65536, "vector", "block=256 groups=1", 4.32},
    {"NVIDIA H100 80GB HBM3", 90, 132, "tokens_decode", "n=262144", 65537, 1048576, "vector", "block=256 groups=1", 4.512},
    {"NVIDIA H100 80GB HBM3", 90, 132, "tokens_decode", "n=4194304", 1048577, 8388608, "vector", "block=256 groups=1", 10.592},
    {"NVIDIA H100 80GB HBM3", 90, 132, "tokens_decode", "n=16777216", 8388609, 33554432, "vector", "block=256 groups=1", 34.336},
    {"NVIDIA H100 80GB HBM3", 90, 132, "tokens_decode", "n=67108864", 33554433, INT64_MAX, "vector", "block=256 groups=1", 134.928},
    {"NVIDIA H100 80GB HBM3", 90, 132, "tokens_encode", "n=16384", 0, 65536, "vector", "block=256 groups=1", 4.32},
    {"NVIDIA H100 80GB HBM3", 90, 132, "tokens_encode", "n=262144", 65537, 1048576, "vector", "block=256 groups=1", 4.688},
    {"NVIDIA H100 80GB HBM3", 90, 132, "tokens_encode", "n=4194304", 1048577, 8388608, "vector", "block=256 groups=1", 10.496},
    {"NVIDIA H100 80GB HBM3", 90, 132, "tokens_encode", "n=16777216", 8388609, 33554432, "vector", "block=256 groups=1", 31.648},
    {"NVIDIA H100 80GB HBM3", 90, 132, "tokens_encode", "n=67108864", 33554433, INT64_MAX, "vector", "block=256 groups=1", 127.36},
    {NULL, 0, 0, NULL, NULL, 0, 0, NULL, NULL, 0},
};
enum { KP_PICK_COUNT = sizeof kp_picks / sizeof kp_picks[0] - 1 };

/* What follows `word` and the character `end` in a list of words; or null. */
static inline const char *kp_pick_word(const char *words, const char *word, size_t length, char end)
{
    for (; *words; words += strcspn(words, " "), words += strspn(words, " "))
        if (strncmp(words, word, length) == 0 && (words[length] ? words[length] : ' ') == end)
            return words + length + 1;
    return NULL;
}

/* The first pick that has all of `settings` ("degree=4 dtype=f16") and whose range holds
 * `size`: this GPU's if there is one, else another's, else null. */
static inline const kp_pick *kp_find_pick(const char *gpu, const char *op, const char *settings, int64_t size)
{
    const kp_pick *found = NULL;
    for (const kp_pick *pick = kp_picks; pick->op; pick++) {
        const char *word = settings + strspn(settings, " ");
        while (*word && kp_pick_word(pick->settings, word, strcspn(word, " "), ' ')) {
            word += strcspn(word, " ");
            word += strspn(word, " ");
        }
        if (*word || strcmp(pick->op, op) != 0 || size < pick->from || size > pick->to)
            continue;
        if (strcmp(pick->gpu, gpu) == 0)
            return pick;
        found = found ? found : pick;
    }
    return found;
}

static inline long kp_pick_knob(const kp_pick *pick, const char *name, long otherwise)
{
    const char *value = kp_pick_word(pick->knobs, name, strlen(name), '=');
    return value ? strtol(value, NULL, 10) : otherwise;
}

#endif
