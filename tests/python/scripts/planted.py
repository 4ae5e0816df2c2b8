"""Right and wrong callables, for test_variants.py."""

import ctypes

import torch
import triton
import triton.language as tl

import kernproof as kp

print("the script's own output")


@kp.operation("n d, d -> n d", small="n=5 d=100 dtype=*", large="n=2^14 d=1024 dtype=bf16")
def scale(x, w, gain=2.0):
    """Rows times weights"""
    return x * w * gain


def right(x, w, gain):
    return (x.float() * w.float() * gain).to(x.dtype)


@triton.jit
def kernel(x, w, y, count, d, gain, BLOCK: tl.constexpr, MASKED: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    product = tl.load(x + at, mask=at < count).to(tl.float32) * tl.load(w + at % d).to(tl.float32)
    tl.store(y + at, product * gain, mask=at < count if MASKED else at <= count)


def launch(x, w, y, gain, block=256, masked=True):
    kernel[(x.numel() // block + 1,)](x, w, y, x.numel(), len(w), gain, block, masked)
    return y


@kp.variant(scale, knobs={"block": (256, 64)}, deterministic=True)
def writes(x, w, y, *, gain, block):
    """One element a thread"""
    launch(x, w, y, gain, block)


@kp.variant(scale)
def allocates(x, w, gain):
    return launch(x, w, torch.empty_like(x), gain)


kp.variant(scale, "returns", baseline=True)(right)
buffers = {}


@kp.variant(scale)
def keeps_its_buffer(x, w, gain):
    key = x.shape, x.dtype
    if key not in buffers:
        buffers[key] = torch.empty_like(x)
    return launch(x, w, buffers[key], gain)


@kp.variant(scale, refuses=lambda dtype: "f32 only" if dtype != torch.float32 else None)
def choosy(x, w, y, gain):
    torch.mul(x, w * gain, out=y)


@kp.variant(scale, approximate=0.01)
def roughly(x, w, gain):
    return right(x, w, gain * 1.002)


@kp.variant(scale)
def wrong_gain(x, w, gain):
    return right(x, w, gain * 1.01)


@kp.variant(scale)
def wrong_skips_a_row(x, w, y, gain):
    y[1:] = right(x, w, gain)[1:]


@kp.variant(scale)
def wrong_overruns(x, w, y, gain):
    launch(x, w, y, gain, masked=False)


@kp.variant(scale)
def wrong_overruns_its_own(x, w, gain):
    y = torch.empty_like(x)
    # Only where that is safe: past its first launch, it has the harness's memory.
    return launch(x, w, y, gain, masked=y.untyped_storage().resizable())


@kp.variant(scale)
def wrong_changes_its_input(x, w, y, gain):
    y.copy_(right(x, w, gain))
    x.zero_()


remembered = {}


@kp.variant(scale)
def wrong_remembers(x, w, gain):
    return remembered.setdefault((x.shape, x.dtype), right(x, w, gain))


@kp.variant(scale)
def wrong_dtype(x, w, gain):
    return x.double() * w * gain


@kp.variant(scale)
def wrong_returns_nothing(x, w):
    pass


@kp.variant(scale)
def wrong_raises(x, w):
    raise KeyError("no such tile")


@kp.variant(scale, refuses=lambda dtype: dtype != torch.float16)
def wrong_crashes(x, w):
    ctypes.string_at(0)


@kp.variant("tokens_decode")
def built_in(tokens):
    low, high = tokens.int().unbind(-1)
    return ((low & 0x80) << 24 | high << 23 | (low & 0x7F) << 16).view(torch.float32)


if __name__ == "__main__":
    kp.main()
