"""Where a C reference and a traced one describe the same operation, their bounds agree."""

import json
import re

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from kernproof import _native
from kernproof.references import NARROW_K
from kernproof.tracing import trace

# They group the roundings differently, and each has its own K.
FACTOR = 4


def through_autograd(function):
    return lambda x, grad: torch.autograd.grad(function(x.requires_grad_()), x, grad)[0]


attention = F.scaled_dot_product_attention


SHARED = [
    ("matmul", "", [(5, 1000), (1000, 7)], torch.mm),
    ("matmul", "computes_in=bf16", [(5, 1000), (1000, 7)], torch.mm),
    ("attention", "", [(2, 5, 32), (2, 200, 32), (2, 200, 32)], attention),
    ("attention", "computes_in=bf16", [(2, 5, 32), (2, 200, 32), (2, 200, 32)], attention),
    ("rmsnorm", "", [(3, 500), (500,)], lambda x, w: F.rms_norm(x, w.shape, w, 1e-5)),
    ("layernorm", "", [(3, 500), (500,)], lambda x, w: F.layer_norm(x, w.shape, w)),
    ("softmax", "", [(3, 16)], lambda x: x.softmax(-1)),
    ("softmax", "", [(2, 50000)], lambda x: x.softmax(-1)),
    ("activation_forward", "fn=exp", [(64,)], torch.exp),
    ("activation_forward", "fn=sigmoid", [(64,)], torch.sigmoid),
    ("activation_forward", "fn=tanh", [(64,)], torch.tanh),
    ("activation_forward", "fn=sine", [(64,)], torch.sin),
    ("activation_backward", "fn=exp", [(64,), (64,)], through_autograd(torch.exp)),
    (
        "sh_backward_stored",
        "degree=8",
        [(5, 3, 64), (5, 64)],
        lambda j, g: (j @ g[..., None])[..., 0],
    ),
]


@pytest.mark.parametrize(("op", "settings", "shapes", "function"), SHARED)
def test_bounds_agree(op, settings, shapes, function, python, tmp_path):
    try:
        tensors = json.loads(_native.describe(op))["tensors"]
    except ValueError:
        pytest.skip(f"this build lacks {op}")
    seeded = torch.Generator().manual_seed(0)
    inputs = [torch.randn(shape, generator=seeded) for shape in shapes]
    narrow = settings == "computes_in=bf16"
    words = ["--computes-in=bf16"] if narrow else [f"--set={word}" for word in settings.split()]
    for tensor, values in zip(tensors, inputs, strict=False):
        np.save(tmp_path / tensor["name"], values.numpy())
        words.append(f"--in={tensor['name']}={tensor['name']}.npy")
    output = next(tensor["name"] for tensor in tensors if tensor["direction"] == "out")
    (true,) = trace(function, inputs, {})
    bounds = true.margin(torch.float32) + 2**-24 * true.value.abs()
    if narrow:
        bounds += NARROW_K * 2**-8 * trace(function, inputs, {}, narrow=True)[0].errors.scale

    # `verify` lists the five worst elements with their bounds: so make five wrong, twice.
    for chosen in torch.randperm(bounds.numel(), generator=seeded)[:10].view(2, 5):
        got = true.value.float().contiguous()
        got.view(-1)[chosen] += 100
        np.save(tmp_path / "got", got.numpy())
        run = python(
            "-m", "kernproof", "verify", op, *words, f"--got={output}=got.npy", folder=tmp_path
        )
        assert re.search(r"\b5 of \d+", run.stdout), run.stdout + run.stderr
        listed = re.findall(rf"(?m)^ *{output}\[([\d,]+)\] .* the bound ([\d.e+-]+)", run.stdout)
        assert len(listed) == 5, run.stdout
        for position, theirs in listed:
            ours = bounds[tuple(map(int, position.split(",")))]
            assert 1 / FACTOR < ours / float(theirs) < FACTOR
