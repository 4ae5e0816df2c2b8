"""kernproof/truth.h for whole tensors: true values, and the errors of honest arithmetic."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack

from kernproof import _native
from kernproof.operations import K

# A matrix product of more terms than this sends only a sample of its sums through kp_sum.
EXACT_TERMS = 1 << 25
SAMPLED_SUMS = 1 << 12


class Errors(NamedTuple):
    """As in kp_truth. Each broadcasts to the value's shape, and None is zero.

    The slack of an integer or a flag is how far it may be off, as where a comparison is too close
    to call.
    """

    scale: Tensor | None = None
    drift: Tensor | None = None
    slack: Tensor | None = None

    @property
    def exact(self) -> bool:
        return all(part is None for part in self)

    def map(self, function: Callable[[Tensor], Tensor]) -> Errors:
        return Errors(*(None if part is None else function(part) for part in self))

    def times(self, slope: Tensor | float) -> Errors:
        """No error is still none under an infinite slope, and any error is none under zero."""
        return self.map(lambda part: (part * slope).abs_().nan_to_num_(0, math.inf))


def total(*terms: Errors) -> Errors:
    present = ([part for part in parts if part is not None] for parts in zip(*terms, strict=True))
    return Errors(*(reduce(torch.add, parts) if parts else None for parts in present))


def rounded(value: Tensor) -> Errors:
    return Errors(value.abs())


def unit(arithmetic: torch.dtype) -> float:
    return torch.finfo(arithmetic).eps / 2


@dataclass(frozen=True)
class Truth:
    value: Tensor
    errors: Errors

    def map(self, function: Callable[[Tensor], Tensor]) -> Truth:
        """For a function that only moves elements."""
        return Truth(function(self.value.double()), self.errors.map(function))

    def margin(self, arithmetic: torch.dtype) -> Tensor:
        """The bound, before the value is stored."""
        weights = (K * unit(arithmetic), unit(arithmetic), 1)
        parts = zip(weights, self.errors, strict=True)
        start = torch.zeros_like(self.value, dtype=torch.float64)
        return sum((weight * part for weight, part in parts if part is not None), start)

    def size(self) -> Tensor:
        """What it adds to the scale of a sum."""
        size = self.value.abs().double()
        return size if self.errors.scale is None else size.maximum(self.errors.scale)


def constant(value: Tensor, arithmetic: torch.dtype) -> Errors:
    """A kernel holds the nearest number of its own type."""
    if not value.is_floating_point():
        return Errors()
    inexact = (value.to(arithmetic) != value) & value.isfinite()
    return Errors(value.abs().where(inexact, 0)) if inexact.any() else Errors()


def permit_rounding(x: Truth, dtype: torch.dtype, arithmetic: torch.dtype) -> Errors:
    """Adds half an ulp of `dtype`."""
    if unit(dtype) <= unit(arithmetic):
        return x.errors
    margin = x.margin(arithmetic)
    size = (x.value.abs() + margin).clamp_min(torch.finfo(dtype).smallest_normal)
    half_ulp = size.log2().floor().exp2() * unit(dtype)
    unchanged = (margin == 0) & (x.value.to(dtype).double() == x.value)
    return total(x.errors, Errors(slack=half_ulp.masked_fill(unchanged, 0)))


def _exported(x: Truth, narrow: bool) -> tuple[object, object]:
    """Its values and its scale. In fp32, kp_sum asks of a scale only whether it is zero."""
    values, scale = x.value.detach().cpu().contiguous(), x.errors.scale
    if scale is None:
        return to_dlpack(values), None
    return to_dlpack(values), to_dlpack(scale.cpu().contiguous() if narrow else values)


def _kp_sums(left: Truth, right: Truth | None, narrow: bool) -> Errors:
    """What adding loses, for each sum over k of left [b,m,k] times right [b,n,k].

    If `narrow`, it is the scale and the drift of kp_narrowed.
    """
    shape = (*left.value.shape[:2], 1 if right is None else right.value.shape[1], 4)
    totals = torch.empty(shape, dtype=torch.float64, device="cpu")
    factors = (None, None) if right is None else _exported(right, narrow)
    _native.sums(*_exported(left, narrow), *factors, to_dlpack(totals))
    drift, slack, narrow_scale, narrow_drift = totals.to(left.value.device).unbind(-1)
    return Errors(narrow_scale, narrow_drift) if narrow else Errors(None, drift, slack)


def row_sums(terms: Truth, narrow: bool) -> Errors:
    """Of the sums along the last axis, for terms of [m,k]."""
    lost = _kp_sums(terms.map(lambda part: part[None]), None, narrow)
    carried = terms.errors._replace(scale=None if narrow else terms.size())
    return total(carried.map(lambda part: part.sum(-1)), lost.map(lambda part: part.view(-1)))


def _sampled_sums(a: Truth, b: Truth, narrow: bool) -> Errors:
    """Each sum gets the greatest loss in a sample, scaled to its likely largest partial sum."""
    left, right = (x.size() if narrow else x.value for x in (a, b))
    spread = (left.square() @ right.square()).sqrt()
    peak = ((a.value @ b.value).abs() + 2 * spread).minimum(left.abs() @ right.abs())
    seeded = torch.Generator().manual_seed(1)
    count = max(min(SAMPLED_SUMS, EXACT_TERMS // left.shape[2]), 16)
    batch, row, column = (
        torch.randint(extent, (count,), generator=seeded, device="cpu").to(left.device)
        for extent in peak.shape
    )
    rows, columns = a.map(lambda x: x[batch, row, None]), b.map(lambda x: x.mT[batch, column, None])
    sampled = peak[batch, row, column]
    lost = _kp_sums(rows, columns, narrow)
    return lost.map(lambda part: peak * (part.view(-1) / sampled).nan_to_num(0, 0).max())


def matrix_product(a: Truth, b: Truth, narrow: bool) -> Errors:
    """Of a [b,m,k] times b [b,k,n]."""
    left, right = a.value.abs(), b.value.abs()
    if left.numel() * right.shape[2] <= EXACT_TERMS:
        lost = _kp_sums(a, b.map(lambda part: part.mT), narrow)
    else:
        lost = _sampled_sums(a, b, narrow)
    by_a, by_b = (x.errors._replace(scale=None) if narrow else x.errors for x in (a, b))
    carried = by_a.map(lambda part: part @ right), by_b.map(lambda part: left @ part)
    return total(Errors(None if narrow else left @ right), *carried, lost)
