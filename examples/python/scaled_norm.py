"""A Triton kernel against torch.compile and eager PyTorch.

python scaled_norm.py check     # also without a GPU, in Triton's interpreter
python scaled_norm.py run --tune
"""

import torch
import triton
import triton.language as tl

import kernproof as kp


@kp.operation("n d, d -> n d", small="n=33 d=1,100,4096 dtype=*", large="n=16384 d=4096 dtype=bf16")
def scaled_norm(x, w):
    """Scale each row to a mean square of 1, then by a weight"""
    return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * w


@triton.jit
def norm_row(x, w, y, width, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    inside = columns < width
    row = tl.program_id(0).to(tl.int64) * width + columns
    values = tl.load(x + row, mask=inside, other=0).to(tl.float32)
    weights = tl.load(w + columns, mask=inside).to(tl.float32)
    gain = tl.rsqrt(tl.sum(values * values) / width + 1e-6)
    tl.store(y + row, values * gain * weights, mask=inside)


@kp.variant(scaled_norm, knobs={"warps": (8, 4, 16)}, deterministic=True)
def row_per_program(x, w, y, *, n, d, warps):
    """One Triton program holds a row in registers"""
    norm_row[(n,)](x, w, y, d, BLOCK=triton.next_power_of_2(d), num_warps=warps)


@kp.variant(scaled_norm, baseline=True)
def eager(x, w):
    """The reference itself, in fp32: a kernel for each step"""
    return scaled_norm(x.float(), w.float()).to(x.dtype)


kp.variant(scaled_norm, "compiled")(torch.compile(eager, dynamic=False))

if __name__ == "__main__":
    kp.main()
