"""kernproof's kernels as PyTorch operators, with autograd. See docs/python.md.

Each is also torch.ops.kernproof.NAME, by its operation's name, and shows its arguments in _schema.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from torch import Tensor

from kernproof import _native
from kernproof.library import launch, load_picks, plan
from kernproof.operators import Backward, Operator

__all__ = [
    "harmonics",
    "hashgrid",
    "launch",
    "load_picks",
    "permuto",
    "plan",
    "splat",
    "tokens_decode",
    "tokens_encode",
]

Tensors = Sequence[Tensor]
Gradients = Sequence[Tensor | None]
Options = dict[str, Any]

_operators: dict[str, Operator] = {}


def _define(
    name: str, backward: Backward | None = None, hidden: Sequence[str] = (), **defaults: Any
) -> Callable[..., Tensor]:
    def absent(*args: Any, **kwargs: Any) -> Tensor:
        raise RuntimeError(f"this kernproof was built without {name}: see KP_FAMILIES")

    try:
        _native.describe(name)
    except ValueError:
        return absent
    _operators[name] = Operator(name, backward, hidden, **defaults)
    overload: Callable[..., Tensor] = _operators[name].overload
    return overload


def _one_pass(name: str) -> Backward:
    """For an operation whose backward pass takes its inputs and the gradient, and gives all."""

    def backward(grads: Tensors, inputs: Tensors, _: Sequence[bool], options: Options) -> Gradients:
        found = _operators[name](*inputs, *grads, **options)
        if name == "permuto_backward":
            return tuple(reversed(found))  # it gives the table's first
        return found if isinstance(found, tuple) else [found]

    _define(name)
    return backward


def _of_hashgrid(
    grads: Tensors, inputs: Tensors, needed: Sequence[bool], options: Options
) -> Gradients:
    by_position, by_table = _operators["hashgrid_backward_input"], _operators["hashgrid_backward"]
    positions, table = inputs
    return (
        by_position(positions, table, *grads, **options) if needed[0] else None,
        by_table(positions, *grads, features=table.shape[1], **options) if needed[1] else None,
    )


def _of_table_gradient(
    grads: Tensors, inputs: Tensors, needed: Sequence[bool], options: Options
) -> Gradients:
    """It is the transpose of the forward pass, which is linear in the table."""
    positions, grad_encoded = inputs
    by_position, forward = _operators["hashgrid_backward_input"], _operators["hashgrid_forward"]
    return (
        by_position(positions, *grads, grad_encoded, **options) if needed[0] else None,
        forward(positions, *grads, **options) if needed[1] else None,
    )


def _of_position_gradient(
    grads: Tensors, inputs: Tensors, _: Sequence[bool], options: Options
) -> Gradients:
    return tuple(reversed(_operators["hashgrid_double_backward"](*inputs, *grads, **options)))


harmonics = _define("sh_forward", _one_pass("sh_backward"), hidden=["jacobian"])
splat = _define("splat_forward", _one_pass("splat_backward"), hidden=["accumulate"])
permuto = _define("permuto_forward", _one_pass("permuto_backward"), layout="aos")
hashgrid = _define("hashgrid_forward", _of_hashgrid, layout="aos")
_define("hashgrid_backward", _of_table_gradient)
_define("hashgrid_backward_input", _of_position_gradient)
_define("hashgrid_double_backward")
tokens_encode = _define("tokens_encode")
tokens_decode = _define("tokens_decode")
