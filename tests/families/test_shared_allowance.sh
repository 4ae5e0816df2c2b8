#!/usr/bin/env bash
# On a GPU, kp_launch asks for the shared memory that a kernel lacks, and never gives any back.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

kernproof --version | grep -q nvcc || skip "built without the CUDA Toolkit"
cat >allowance.cu <<'END'
#include <assert.h>
#include <cuda_runtime.h>

/* The runtime's part, for a kernel with 20 KiB of static shared memory. */
static int allowance = 28 << 10;

template <typename Kernel>
cudaError_t get(cudaFuncAttributes *attributes, Kernel)
{
    attributes->maxDynamicSharedSizeBytes = allowance;
    return cudaSuccess;
}

template <typename Kernel>
cudaError_t set(Kernel, cudaFuncAttribute, int bytes)
{
    allowance = bytes;
    return cudaSuccess;
}

#define cudaFuncGetAttributes get
#define cudaFuncSetAttribute set
#include "kernproof/device.h"

__global__ void kernel()
{
}

static int after(size_t bytes)
{
    const kp_context context = {};
    kp_launch(kernel, 1, 1, bytes, &context);
    return allowance;
}

int main()
{
    assert(after(1 << 10) == 28 << 10);
    assert(after(30 << 10) == 30 << 10);
    assert(after(100 << 10) == 100 << 10);
    assert(after(60 << 10) == 100 << 10);
    assert(after((size_t{1} << 32) + (200 << 10)) == 100 << 10);
}
END
nvcc=$(sed -n 's/^CMAKE_CUDA_COMPILER:[A-Z]*=//p' "$BUILD/CMakeCache.txt")
exits 0 "$nvcc" -std=c++17 -I "$SOURCE/include" -L "$(dirname "$nvcc")/../lib" allowance.cu -o allowance
CUDA_VISIBLE_DEVICES='' exits 0 ./allowance
