"""Settings without which a worker would judge something other than the user's kernel."""

from __future__ import annotations

import functools
import importlib
import sys
from typing import Any

import torch


@functools.cache
def adapt(on_gpu: bool) -> None:
    if dynamo := sys.modules.get("torch._dynamo"):
        # Past its limit torch.compile runs eagerly, and every case is another shape.
        dynamo.config.recompile_limit = dynamo.config.accumulated_recompile_limit = 1 << 20
    if "triton" in sys.modules and not on_gpu:
        _round_bf16_in_interpreter()


def _round_bf16_in_interpreter() -> None:
    """Triton's interpreter truncates to bf16, where its compiled kernels round to nearest."""
    interpreter = importlib.import_module("triton.runtime.interpreter")
    cast = interpreter.InterpreterBuilder.cast_impl

    def rounding_cast(builder: Any, source: Any, target: Any) -> Any:
        if not (source.dtype.scalar.is_fp32() and target.scalar.is_bf16()):
            return cast(builder, source, target)
        bits = torch.tensor(source.data).bfloat16().view(torch.uint16).numpy()
        return interpreter.TensorHandle(bits, target.scalar)

    interpreter.InterpreterBuilder.cast_impl = rounding_cast
