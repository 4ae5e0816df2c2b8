"""The examples run, at small sizes."""

import re
from pathlib import Path

import pytest
import torch

EXAMPLES = Path(__file__).parents[2] / "examples/python"


def test_the_triton_kernel_passes(python, monkeypatch):
    pytest.importorskip("triton")
    if not torch.cuda.is_available():
        monkeypatch.setenv("TORCHDYNAMO_DISABLE", "1")  # for the CPU, it would compile C++
    run = python(EXAMPLES / "scaled_norm.py", "check", "--set", "d=100", "--set", "dtype=bf16")
    for name in ("row_per_program", "eager", "compiled"):
        assert run.verdicts(name) == {"pass"}


def test_splats_fit_an_image(python):
    run = python(EXAMPLES / "fit_image.py", "--side=16", "--gaussians=128", "--steps=150")
    if "built without splat" in run.stderr:
        pytest.skip("this build lacks splat")
    assert run.code == 0, run.stderr
    psnr = [float(figure) for figure in re.findall(r"PSNR +(\S+)", run.stdout)]
    assert psnr[-1] > psnr[0] + 15
