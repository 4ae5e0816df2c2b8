"""How each of PyTorch's operators carries errors. Others are formulas of these."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map

from kernproof.host import ContractError
from kernproof.truth import Errors, Truth, matrix_product, rounded, row_sums, total


@dataclass(frozen=True)
class Call:
    """One call of an operator, which has been run."""

    operator: Any
    arguments: dict[str, Any]  # by their names in its schema, with the defaults
    result: Any
    arithmetic: torch.dtype
    narrow: bool  # sums count as they do under a declared precision
    truth: Callable[[Any], Truth]  # of a tensor or a number

    def __getitem__(self, position: int) -> Truth:
        return self.truth(list(self.arguments.values())[position])

    def margin(self, x: Truth) -> Tensor:
        return x.margin(self.arithmetic)

    def again(self, /, **changes: Any) -> Any:
        """Calls the operator with some arguments changed."""
        schema = self.operator._schema.arguments
        given = self.arguments | changes
        return self.operator(
            *(given[each.name] for each in schema if not each.kwarg_only),
            **{each.name: given[each.name] for each in schema if each.kwarg_only},
        )

    def axes(self) -> list[int]:
        """Those that a reduction runs over."""
        rank = self[0].value.dim()
        dim = self.arguments.get("dim")
        dims = [dim] if isinstance(dim, int) else dim or range(rank)
        return sorted(axis % rank for axis in dims) if rank else []


Rule = Callable[[Call], Errors | list[Errors]]
SomeRule = TypeVar("SomeRule", bound=Rule)
RULES: dict[str, Rule] = {}


def rule(names: str) -> Callable[[SomeRule], SomeRule]:
    def add(function: SomeRule) -> SomeRule:
        RULES.update(dict.fromkeys(names.split(), function))
        return function

    return add


# Elementwise maths.

_ERF_SLOPE = 2 / math.sqrt(math.pi)
# Each slope is in terms of the argument x and the result y.
_SLOPES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "exp": lambda x, y: y,
    "exp2": lambda x, y: y * math.log(2),
    "expm1": lambda x, y: x.exp(),
    "log": lambda x, y: 1 / x,
    "log2": lambda x, y: 1 / (x * math.log(2)),
    "log10": lambda x, y: 1 / (x * math.log(10)),
    "log1p": lambda x, y: 1 / (1 + x),
    "rsqrt": lambda x, y: y / (2 * x),
    "reciprocal": lambda x, y: y * y,
    "sin": lambda x, y: x.cos(),
    "cos": lambda x, y: x.sin(),
    "tan": lambda x, y: 1 + y * y,
    "asin": lambda x, y: (1 - x * x).rsqrt(),
    "acos": lambda x, y: (1 - x * x).rsqrt(),
    "atan": lambda x, y: 1 / (1 + x * x),
    "sinh": lambda x, y: x.cosh(),
    "cosh": lambda x, y: x.sinh(),
    "tanh": lambda x, y: x.cosh() ** -2,
    "asinh": lambda x, y: (x * x + 1).rsqrt(),
    "acosh": lambda x, y: (x * x - 1).rsqrt(),
    "atanh": lambda x, y: 1 / (1 - x * x),
    "sigmoid": lambda x, y: y * (-x).sigmoid(),
    "erf": lambda x, y: _ERF_SLOPE * (-x * x).exp(),
    "erfc": lambda x, y: _ERF_SLOPE * (-x * x).exp(),
    "erfinv": lambda x, y: (y * y).exp() / _ERF_SLOPE,
}
# As in kp_exp, their argument is rounded once more on its way to a base-2 exponential.
_EXPONENTIALS = ("exp", "expm1", "sigmoid", "sinh", "cosh", "erfc")


def _function(name: str, call: Call) -> Errors:
    x, y = call[0], call.result
    errors = total(x.errors, rounded(x.value)) if name in _EXPONENTIALS else x.errors
    carried = errors if errors.exact else errors.times(_SLOPES[name](x.value.double(), y))
    return total(rounded(y), carried, _underflow(call) if name in _EXPONENTIALS else Errors())


def _underflow(call: Call) -> Errors:
    """A result under the least normal number may be flushed to zero."""
    size = call.result.abs()
    tiny = size < torch.finfo(call.arithmetic).smallest_normal
    return Errors(slack=size.where(tiny, 0)) if tiny.any() else Errors()


RULES.update({name: partial(_function, name) for name in _SLOPES})


@rule("sqrt")
def _sqrt(call: Call) -> Errors:
    """At zero the slope is infinite, but the error is only the root of the argument's."""
    x, y = call[0], call.result
    return total(rounded(y), x.errors.times(0.5 / y.maximum(call.margin(x).sqrt() / 2)))


@rule("pow")
def _pow(call: Call) -> Errors:
    base, power, y = call[0], call[1], call.result
    if power.value.dim() == 0 and power.value == 0.5:
        return _sqrt(call)
    by_base = base.errors.times(power.value * base.value.double() ** (power.value - 1))
    return total(rounded(y), by_base, power.errors.times(y * base.value.double().abs().log()))


@rule("add sub rsub")
def _add(call: Call) -> Errors:
    """The scale takes both magnitudes, so that a kernel may group a longer sum in another way."""
    a, b = (total(x.errors, rounded(x.value)) for x in (call[0], call[1]))
    alpha = call.arguments["alpha"]
    if alpha == 1:
        return total(a, b)
    scaled, other = (a, b) if call.operator.__name__.startswith("rsub") else (b, a)
    return total(scaled.times(alpha), other)


@rule("mul")
def _mul(call: Call) -> Errors:
    a, b = call[0], call[1]
    by_a, by_b = a.errors.times(b.value.double()), b.errors.times(a.value.double())
    return total(rounded(call.result.double()), by_a, by_b)


@rule("div")
def _div(call: Call) -> Errors:
    a, b = call[0], call[1]
    quotient = a.value.double() / b.value
    errors = total(
        rounded(quotient), a.errors.times(1 / b.value.double()), b.errors.times(quotient / b.value)
    )
    mode = call.arguments.get("rounding_mode")
    if mode and not call.result.is_floating_point():
        return Errors(slack=errors.slack)
    return _step(call, Truth(quotient, errors), getattr(torch, mode)) if mode else errors


@rule("atan2")
def _atan2(call: Call) -> Errors:
    y, x = call[0], call[1]
    square = x.value.square() + y.value.square()
    by_y, by_x = y.errors.times(x.value / square), x.errors.times(y.value / square)
    return total(rounded(call.result), by_y, by_x)


@rule("neg abs clone")
def _unchanged(call: Call) -> Errors:
    return call[0].errors


# Choices. Where one is too close to call, a kernel may go either way.


def _open(doubt: Tensor) -> Errors:
    return Errors(slack=doubt.double()) if doubt.any() else Errors()


def _step(call: Call, x: Truth, function: Callable[[Tensor], Tensor]) -> Errors:
    if x.errors.exact:
        return Errors()
    margin = call.margin(x)
    return _open((function(x.value + margin) - function(x.value - margin)).abs().nan_to_num(0))


@rule("floor ceil round trunc sign sgn")
def _stepwise(call: Call) -> Errors:
    return _step(call, call[0], lambda x: call.again(self=x))


@rule("_to_copy copy")
def _convert(call: Call) -> Errors:
    x = call.truth(call.arguments.get("src", call.arguments["self"]))
    if call.result.is_floating_point() or not x.value.is_floating_point():
        return x.errors.map(lambda part: part.to(call.result.device))
    return _step(call, x, torch.sign if call.result.dtype == torch.bool else torch.trunc)


@rule("eq ne lt le gt ge")
def _compare(call: Call) -> Errors:
    a, b = call[0], call[1]
    if (a.errors.exact and b.errors.exact) or a.value is b.value:
        return Errors()
    return _open((a.value.double() - b.value.double()).abs() < call.margin(a) + call.margin(b))


@rule("isnan isinf isposinf isneginf signbit")
def _classify(call: Call) -> Errors:
    return Errors()


@rule("logical_and logical_or logical_xor logical_not")
@rule("bitwise_and bitwise_or bitwise_xor bitwise_not")
def _logic(call: Call) -> Errors:
    return total(*(Errors(slack=call[i].errors.slack) for i in range(len(call.arguments))))


@rule("any all")
def _any(call: Call) -> Errors:
    slack = call[0].errors.slack
    return Errors() if slack is None else _open(slack.sum(call.axes()).view_as(call.result) > 0)


@rule("where")
def _where(call: Call) -> Errors:
    condition, a, b = call[0], call[1], call[2]
    chosen = total(
        a.errors.times(condition.value.double()), b.errors.times((~condition.value).double())
    )
    if condition.errors.slack is None:
        return chosen
    apart = (a.value.double() - b.value.double()).abs() + call.margin(a) + call.margin(b)
    return total(chosen, Errors(slack=apart.where(condition.errors.slack > 0, 0)))


def _contends(call: Call, x: Truth, best: Tensor, lead: Tensor) -> Tensor:
    """Where x could be the extreme, which has the value `best` and the margin `lead`."""
    return (x.value == best) | ((x.value.double() - best.double()).abs() < call.margin(x) + lead)


@rule("maximum minimum fmax fmin")
def _extreme_of_two(call: Call) -> Errors:
    a, b = call[0], call[1]
    return total(
        a.errors.times(_contends(call, a, call.result, call.margin(b)).double()),
        b.errors.times(_contends(call, b, call.result, call.margin(a)).double()),
    )


@rule("amax amin max min argmax argmin")
def _extreme(call: Call) -> Errors | list[Errors]:
    name = call.operator.__name__
    x, axes = call[0], call.axes()
    best = (torch.amax if "max" in name else torch.amin)(x.value, axes, keepdim=True)
    lead = call.margin(x).where(x.value == best, 0).amax(axes, keepdim=True)
    contends = _contends(call, x, best, lead)
    shape = (call.result if isinstance(call.result, Tensor) else call.result[0]).shape
    of_value = x.errors.map(lambda part: part.where(contends, 0).amax(axes).view(shape))
    # Of exact ties, PyTorch takes the first.
    inexact = (contends & (call.margin(x) > 0)).sum(axes) > 0
    of_index = _open(((contends.sum(axes) > 1) & inexact).view(shape))
    if name.startswith("arg"):
        return of_index
    return of_value if isinstance(call.result, Tensor) else [of_value, of_index]


# Sums.


def _as_rows(x: Truth, axes: Sequence[int]) -> Truth:
    """With these axes joined into the second of two."""
    kept = [axis for axis in range(x.value.dim()) if axis not in axes]
    extents = [math.prod(x.value.shape[axis] for axis in some) for some in (kept, axes)]
    return x.map(lambda part: part.permute((*kept, *axes)).reshape(extents))


@rule("sum")
def _sum(call: Call) -> Errors:
    if not call.result.is_floating_point():
        slack = Errors(slack=call[0].errors.slack)
        return slack.map(lambda part: part.sum(call.axes()).view_as(call.result))
    errors = row_sums(_as_rows(call[0], call.axes()), call.narrow)
    return errors.map(lambda part: part.view_as(call.result))


@rule("cumsum")
def _cumsum(call: Call) -> Errors:
    """Each prefix loses no more than its own worst case, nor than the whole sum."""
    x, axis = call[0], call.arguments["dim"]
    carried = x.errors._replace(scale=x.size()).map(lambda part: part.cumsum(axis))
    if not x.value.numel():
        return carried
    worst = (x.value != 0).cumsum(axis) / 2 * call.result.abs().cummax(axis).values
    if call.arithmetic == torch.float32 and not call.narrow:
        whole = row_sums(_as_rows(Truth(x.value, Errors(x.errors.scale)), call.axes()), False).drift
        assert whole is not None
        worst = worst.minimum(whole.view_as(worst.narrow(axis, 0, 1)))
    return total(carried, Errors(drift=worst))


@rule("mm bmm")
def _matmul(call: Call) -> Errors:
    a, b = (call[i].map(lambda part: part if part.dim() == 3 else part[None]) for i in (0, 1))
    return matrix_product(a, b, call.narrow).map(lambda part: part.view_as(call.result))


# Indexing.

_DATA = ("self", "src", "source", "values", "tensors", "weight", "input", "grad", "grad_output")
_INDICES = ("index", "indices", "mask")


def _moved(
    call: Call, part_of: Callable[[Truth], Tensor | None], /, **changes: Any
) -> Tensor | None:
    """Runs the operator on one part of each tensor that it moves, and on zero for a filling."""
    found = False

    def part(tensor: Tensor) -> Tensor:
        nonlocal found
        own = part_of(call.truth(tensor))
        found |= own is not None
        return torch.zeros_like(tensor, dtype=torch.float64) if own is None else own

    for name, given in call.arguments.items():
        if name in _DATA:
            changes[name] = part(given) if isinstance(given, Tensor) else [*map(part, given)]
        elif name == "value":
            changes[name] = 0
    return call.again(**changes) if found else None


_GATHERS = ("embedding", "gather", "index_select", "take", "index", "_unsafe_index")


def _by_doubtful_index(call: Call) -> Errors:
    """Leaves open what is gathered by an index that is too close to call."""

    def moved(index: Any) -> Any:
        slack = call.truth(index).errors.slack if isinstance(index, Tensor) else None
        if slack is None or not slack.any():
            return index
        if call.operator.overloadpacket.__name__ not in _GATHERS or index.dtype == torch.bool:
            raise ContractError(f"calls {call.operator} with an index that is too close to call")
        return index.where(slack == 0, (index - 1).abs())

    given = {name: call.arguments[name] for name in _INDICES if name in call.arguments}
    others = tree_map(moved, given)
    if all(a is b for a, b in zip(tree_leaves(given), tree_leaves(others), strict=True)):
        return Errors()

    def places(x: Truth) -> Tensor:
        return torch.arange(x.value.numel(), device=x.value.device).double().view_as(x.value)

    true, other = _moved(call, places), _moved(call, places, **others)
    assert true is not None
    assert other is not None
    return Errors(slack=torch.zeros_like(true).masked_fill(true != other, math.inf))


@rule("cat stack flip roll repeat tril triu constant_pad_nd embedding gather index_select take")
@rule("index _unsafe_index index_copy masked_select slice_backward select_backward")
@rule("slice_scatter select_scatter diagonal_scatter")
def _move(call: Call) -> Errors:
    def part(position: int) -> Tensor | None:
        return _moved(call, lambda x: x.errors[position])

    return total(Errors(part(0), part(1), part(2)), _by_doubtful_index(call))


@rule("scatter_add index_add index_put _unsafe_index_put scatter")
def _scatter(call: Call) -> Errors:
    """Terms that meet come in any order, so each may be rounded at the size of all."""
    if "reduce" in call.arguments:
        return NotImplemented  # type: ignore[no-any-return]
    if not call.arguments.get("accumulate", "_add" in call.operator.__name__):
        return _move(call)
    plain = {"alpha": 1} if "alpha" in call.arguments else {}
    moved = partial(_moved, call, **plain)
    mass, count = moved(lambda x: x.value.abs().double()), moved(lambda x: (x.value != 0).double())
    assert mass is not None
    assert count is not None
    carried = Errors(
        moved(Truth.size), moved(lambda x: x.errors.drift), moved(lambda x: x.errors.slack)
    )
    errors = total(carried, Errors(drift=count / 2 * mass), _by_doubtful_index(call))
    return errors.times(max(abs(call.arguments.get("alpha", 1)), 1))
