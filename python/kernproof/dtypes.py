"""The harness's names for storage types, and PyTorch's."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import torch

FLOATS = {"f32": "float32", "f16": "float16", "bf16": "bfloat16", "f64": "float64"}
FLOATS |= {"e4m3": "float8_e4m3fn", "e5m2": "float8_e5m2"}
INTEGERS = {"bool": "bool", "u8": "uint8", "u32": "uint32", "u64": "uint64"}
INTEGERS |= {f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)}
TORCH_NAMES = FLOATS | INTEGERS


def name_of(dtype: object) -> str:
    """`bf16` for torch.bfloat16. Anything else becomes its own text."""
    return {f"torch.{theirs}": ours for ours, theirs in TORCH_NAMES.items()}.get(
        str(dtype), str(dtype)
    )


def torch_dtype(name: str) -> torch.dtype:
    import torch

    dtype: torch.dtype = getattr(torch, TORCH_NAMES[name])
    return dtype


def with_torch_dtypes(params: dict[str, Any]) -> dict[str, Any]:
    """The parameters as a user's function gets them."""
    return {
        name: torch_dtype(value) if name.endswith("dtype") and value in TORCH_NAMES else value
        for name, value in params.items()
    }
