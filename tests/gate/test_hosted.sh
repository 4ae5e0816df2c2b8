#!/usr/bin/env bash
# A runner without a GPU gates on correctness, hazards and costs: by the very commands of the GitHub
# and GitLab examples, and by kernproof_add_gate.
# shellcheck source=tests/ptx/support.sh
source "$(dirname "$0")/../ptx/support.sh"

export CUDA_VISIBLE_DEVICES='' GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
export KERNPROOF=$SOURCE PLUGIN=mine.cu OPS=twice TARGET=trunk CI_MERGE_REQUEST_DIFF_BASE_SHA=trunk
commit() { git -c user.name=Test -c user.email=test@example.org commit -q --allow-empty "$@"; }
job() { sed -n '/^ *hosted:/,/^ *speed:/p' "$SOURCE/examples/ci/$1.yml"; }
github=$(job github | grep examples/ci/gate)
gitlab=$(job gitlab | sed -n 's/.*{MODE: \(.*\), BACKEND: \([a-z]*\),.*/MODE=\1 BACKEND=\2;/p')
gitlab+=$(grep -A1 'examples/ci/gate"' "$SOURCE/examples/ci/gitlab.yml" | tr -d '\n')

git init -q -b trunk
cp "$SOURCE/tests/costs/twice.h" .
cat >mine.cu <<'EOF'
#include "twice.h"
__global__ void kernel(kp_twice_args args)
{
    __shared__ float block_sum;
    if (threadIdx.x == 0)
        block_sum = 0;
    __syncthreads(); // cleared
    float sum = 0;
    for (int k = 0; k < 4; k++) {
        const int i = 4 * BLOCK * blockIdx.x + k * BLOCK + threadIdx.x;
        const float value = args.x[i];
        args.y[i] = 2 * value;
        sum += value;
    }
    atomicAdd(&block_sum, sum);
    __syncthreads();
    if (threadIdx.x == 0)
        atomicAdd(args.total, block_sum);
}
KP_VARIANT(twice, .name = "mine", .launch = launch<kernel>);
EOF
cat >CMakeLists.txt <<'EOF'
cmake_minimum_required(VERSION 3.22)
project(mine NONE)
enable_testing()
include($ENV{KERNPROOF}/cmake/KernproofGate.cmake)
kernproof_add_gate(mine PLUGIN mine.cu BACKEND cuda COSTS costs.json ARGS --op twice)
EOF
git add . && commit -m Start && git checkout -q -b change
exits 0 cmake -G Ninja -B build
exits 0 cmake --build build --target mine_costs

edit() { git show trunk:mine.cu | sed "$1" >mine.cu; }
tests() { exits "$1" ctest --test-dir build -LE gpu --output-on-failure; }

edit 's/\bsum\b/own/g; s/\bkernel\b/doubled/; 1a /* A comment. */'
tests 0
has stdout "0 tests failed out of 1"

edit 's/2 \* value/3 * value/'
tests 8
has stdout "1 broken"

edit '/cleared/d'
exits 1 bash -c "$gitlab"
has gate-out/summary.md "1 broken"
row mine '.hazard' gate-out/new/results.json

edit 's/k \* BLOCK + threadIdx.x/4 * threadIdx.x + k/; 1a /* A comment. */'
tests 8
has stdout "1 costlier"
exits 1 bash -c "$github"
has stdout "sectors read: 512, now 2048, most at mine.cu:12"
has gate-out/summary.md "1 costlier"
has gate-out/junit.xml 'failures="1"'
commit -am "Give a thread its own run" -m "Kernproof-Accept: twice/mine"
exits 0 bash -c "$github"
has gate-out/summary.md "(1 accepted)"
