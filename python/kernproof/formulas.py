"""Formulas for operators, where PyTorch has no decomposition or kernels do better than it."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._mode_utils import no_dispatch

# Holds a result of exact inputs to a narrow scale that is worked out for the formula as a whole.
NarrowLimit = Callable[[Tensor, list[Tensor], Callable[[], Tensor]], None]


def _count(x: Tensor, reduced: Tensor) -> int:
    return x.numel() // max(reduced.numel(), 1)


def _mean(x: Tensor, dim: Any = None, keepdim: bool = False, dtype: Any = None) -> Tensor:
    added = x.sum(dim, keepdim)
    return added / _count(x, added)


def _var_mean(
    x: Tensor, dim: Any = None, *, correction: float | None = None, keepdim: bool = False
) -> tuple[Tensor, Tensor]:
    mean = x.mean(dim, keepdim=True)
    squares = (x - mean).square().sum(dim, keepdim)
    count = _count(x, squares) - (1 if correction is None else correction)
    return squares / max(count, 0), mean.view_as(squares)


def _norm(x: Tensor, power: float = 2, dim: Any = None, keepdim: bool = False, **_: Any) -> Tensor:
    if math.isinf(power):
        return (torch.amax if power > 0 else torch.amin)(x.abs(), dim or (), keepdim)
    if power == 0:
        return (x != 0).sum(dim, keepdim).double()
    return x.abs().pow(power).sum(dim, keepdim).pow(1 / power)


def _clamp(x: Tensor, low: Any = None, high: Any = None) -> Tensor:
    for limit, choose in ((low, torch.maximum), (high, torch.minimum)):
        if limit is not None:
            dtype = torch.result_type(x, limit)
            is_number = not isinstance(limit, Tensor)
            x = choose(x, x.new_full((), limit, dtype=dtype) if is_number else limit)
    return x


def _shifted(x: Tensor, dim: int) -> Tensor:
    """Less its greatest element, whose own error cancels in a softmax and so is not traced."""
    with no_dispatch():
        greatest = x.detach().amax(dim, keepdim=True).nan_to_num(0, 0, 0) if x.numel() else x
    return x - greatest


def _softmax(x: Tensor, dim: int, *_: Any) -> Tensor:
    powers = _shifted(x, dim).exp()
    return powers / powers.sum(dim, keepdim=True)


def _log_softmax(x: Tensor, dim: int, *_: Any) -> Tensor:
    shifted = _shifted(x, dim)
    return shifted - shifted.exp().sum(dim, keepdim=True).log()


def _fixed_batch_norm(
    x: Tensor, weight: Any, bias: Any, mean: Tensor, variance: Tensor, _: float, eps: float
) -> tuple[Tensor, Tensor, Tensor]:
    channels = (-1, *[1] * (x.dim() - 2))
    y = (x - mean.view(channels)) * (variance + eps).rsqrt().view(channels)
    y = y if weight is None else y * weight.view(channels)
    return y if bias is None else y + bias.view(channels), x.new_zeros(0), x.new_zeros(0)


FORMULAS: dict[str, Callable[..., Any]] = {
    "mean": _mean,
    "var_mean": _var_mean,
    "var": lambda *args, **kwargs: _var_mean(*args, **kwargs)[0],
    "linalg_vector_norm": _norm,
    "clamp": _clamp,
    "clamp_min": _clamp,
    "clamp_max": lambda x, high: _clamp(x, None, high),
    "relu": lambda x: _clamp(x, 0),
    "masked_fill": lambda x, mask, value: torch.where(mask, value, x),
    "_native_batch_norm_legit_no_training": _fixed_batch_norm,
    "_softmax": _softmax,
    "_log_softmax": _log_softmax,
}


def _narrow_attention_scale(query: Tensor, key: Tensor, value: Tensor, scores: Tensor) -> Tensor:
    """As in reference/layers/attention.c. `query` holds the factor of the scores."""
    p = scores.softmax(-1).nan_to_num(0)
    output = p @ value
    ordered, seen = scores.sort(-1).values, scores.where(p > 0, 0)
    equals = torch.searchsorted(ordered, scores, right=True) - torch.searchsorted(ordered, scores)
    shifted = (scores - scores.amax(-1, keepdim=True)).where(p > 0, 0)
    step = (query.square() @ key.square().mT + seen.square() + shifted.square()).sqrt()
    moved = equals * (step * (p * (6 * 2**-8 * step).exp()).nan_to_num(0).clamp_max(1)).square()
    squares = (moved + (equals + 1) * p.square()) @ value.square()
    squares += output * (output * moved.sum(-1, keepdim=True) - 2 * moved @ value)
    by_gain = (p * seen) @ value - output * (p * seen).sum(-1, keepdim=True)
    return 1.75 * squares.clamp_min(0).sqrt() + by_gain.abs() + 1.5 * output.abs()


def _attention(
    limit: NarrowLimit,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """As kernels compute it. PyTorch's own form would have ten times the bound."""
    if enable_gqa:
        key, value = (x.repeat_interleave(query.size(-3) // x.size(-3), -3) for x in (key, value))
    factor = query.size(-1) ** -0.5 if scale is None else scale
    scores = query @ key.mT * factor
    if is_causal:
        attn_mask = torch.ones(scores.shape[-2:], dtype=torch.bool, device=scores.device).tril()
    if attn_mask is not None:
        is_flag = attn_mask.dtype == torch.bool
        scores = scores.where(attn_mask, -math.inf) if is_flag else scores + attn_mask
    powers = _shifted(scores, -1).exp()
    total = powers.sum(-1, keepdim=True)  # at least 1, but for a query that sees no key
    output = torch.dropout(powers, dropout_p, True) @ value / total.masked_fill(total == 0, 1)
    inputs = [query, key, value] + ([] if attn_mask is None else [attn_mask])
    limit(output, inputs, lambda: _narrow_attention_scale(query * factor, key, value, scores))
    return output


class WholeFunctions(TorchFunctionMode):
    """For functions that autograd takes apart before any operator of them is dispatched."""

    def __init__(self, arithmetic: torch.dtype, limit: NarrowLimit) -> None:
        super().__init__()
        self._limit = limit
        self._eps = torch.finfo(arithmetic).eps

    def _rms_norm(
        self, input: Tensor, normalized_shape: Any, weight: Any = None, eps: float | None = None
    ) -> Tensor:
        """Its default is the kernel's machine epsilon, not that of the trace."""
        return torch.rms_norm(input, normalized_shape, weight, self._eps if eps is None else eps)

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func is torch.nn.functional.scaled_dot_product_attention:
            func = partial(_attention, self._limit)
        elif func in (torch.nn.functional.rms_norm, torch.rms_norm):
            func = self._rms_norm
        return func(*args, **(kwargs or {}))
