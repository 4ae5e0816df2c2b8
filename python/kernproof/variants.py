"""Callables as variants. Nothing here imports PyTorch."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from kernproof import _native, dtypes
from kernproof.operations import Operation, summary_of

if TYPE_CHECKING:
    import torch

Function = TypeVar("Function", bound=Callable[..., Any])

MAX_KNOB_VALUES = 16
_PRECISIONS = {"computes_in": ("f32", "tf32", "f16", "bf16"), "accumulates_in": ("f32", "f16")}

declared: list[Variant] = []


@dataclass(frozen=True, eq=False)
class Variant:
    op: Operation | str
    name: str
    inputs: list[str]
    outputs: list[str]
    written: int  # how many of the outputs it takes as arguments; 0 if it returns them
    keywords: list[str]  # the parameters and knobs that it takes
    knobs: dict[str, list[int]]
    traits: dict[str, Any]  # further members of its kp_variant
    function: Callable[..., Any] | None  # None in a process that only supervises
    refuses: Callable[..., str | None] | None

    @property
    def op_name(self) -> str:
        return self.op if isinstance(self.op, str) else self.op.name

    @property
    def is_narrow(self) -> bool:
        return any(self.traits.get(key, "f32") != "f32" for key in _PRECISIONS)


def interface(op: Operation | str) -> tuple[list[str], list[str], list[str]]:
    """The names of its inputs, its outputs and its parameters."""
    if isinstance(op, Operation):
        tensors = [(tensor.name, tensor.output) for tensor in op.tensors]
        params = op.params
    elif isinstance(op, str):
        described = json.loads(_native.describe(op))
        tensors = [(each["name"], each["direction"] == "out") for each in described["tensors"]]
        params = described["params"]
    else:
        raise TypeError(f"{op!r} is no operation: give a built-in's name, or use @kp.operation")
    return (
        [name for name, output in tensors if not output],
        [name for name, output in tensors if output],
        [param["name"] for param in params],
    )


def arguments_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(getattr(function, "forward", function)).parameters.values())
    except ValueError:  # a function of PyTorch's own, written in C++
        return []


def keywords_among(arguments: Sequence[inspect.Parameter], names: Collection[str]) -> list[str]:
    if any(argument.kind is argument.VAR_KEYWORD for argument in arguments):
        return list(names)
    return [argument.name for argument in arguments if argument.name in names]


def _bind(
    function: Callable[..., Any], inputs: list[str], outputs: list[str], settings: list[str]
) -> tuple[int, list[str]]:
    """Tensors go by position, inputs first. Parameters and knobs go by name."""
    arguments = arguments_of(function)
    positional = [a for a in arguments if a.kind in (a.POSITIONAL_ONLY, a.POSITIONAL_OR_KEYWORD)]
    if len(positional) < len(inputs) and (
        not arguments or any(a.kind is a.VAR_POSITIONAL for a in arguments)
    ):
        return 0, []
    written = 0
    for argument in positional[len(inputs) :][: len(outputs)]:
        is_tensor = argument.name not in settings and argument.default is argument.empty
        if not is_tensor and argument.name not in outputs:
            break
        written += 1
    rest = arguments[len(inputs) + written :]
    keywords = keywords_among(rest, settings)
    variadic = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    unknown = [
        a.name
        for a in rest
        if a.name not in keywords and a.default is a.empty and a.kind not in variadic
    ]
    if len(positional) < len(inputs) or unknown:
        raise ValueError(
            f"it must take ({', '.join(inputs)}) and return its outputs, or take "
            f"({', '.join(inputs + outputs)}); then, by name, any of: {', '.join(settings)}"
        )
    return written, keywords


def _check_knobs(knobs: Mapping[str, Sequence[int]], params: list[str], taken: list[str]) -> None:
    for name, values in knobs.items():
        whole = all(isinstance(value, int) and 0 < value < 2**31 for value in values)
        if not whole or not 0 < len(values) <= MAX_KNOB_VALUES:
            raise ValueError(f"its knob {name} needs 1 to {MAX_KNOB_VALUES} positive integers")
        if name in params:
            raise ValueError(f"its knob {name} has the name of a parameter")
        if name not in taken:
            raise ValueError(f"it has the knob {name}, and no argument of that name")


def make(
    op: Operation | str,
    function: Callable[..., Any],
    name: str | None = None,
    knobs: Mapping[str, Sequence[int]] | None = None,
    refuses: Callable[..., str | None] | None = None,
    **traits: Any,
) -> Variant:
    name = name or str(getattr(function, "__name__", type(function).__name__)).strip("<>")
    inputs, outputs, params = interface(op)
    lists = {knob: list(values) for knob, values in (knobs or {}).items()}
    try:
        written, keywords = _bind(function, inputs, outputs, [*params, *lists])
        _check_knobs(lists, params, keywords)
        for key, choices in _PRECISIONS.items():
            traits[key] = dtypes.name_of(traits.get(key, "f32"))
            if traits[key] not in choices:
                raise ValueError(f"{key} is none of {', '.join(choices)}")
    except ValueError as error:
        raise ValueError(f"variant {name}: {error}") from None
    traits = {"summary": summary_of(function), "approximate": 0} | traits
    return Variant(op, name, inputs, outputs, written, keywords, lists, traits, function, refuses)


def variant(
    op: Operation | str,
    name: str | None = None,
    *,
    knobs: Mapping[str, Sequence[int]] | None = None,
    refuses: Callable[..., str | None] | None = None,
    computes_in: str | torch.dtype = "f32",
    accumulates_in: str | torch.dtype = "f32",
    approximate: float = 0,
    deterministic: bool = False,
    synchronises: bool = False,
    baseline: bool = False,
    improves_on: str | None = None,
    tile: int = 0,
    min_sm: int = 0,
) -> Callable[[Function], Function]:
    """Makes a callable a variant of an operation, and leaves the callable as it is.

    It takes the inputs, and then either takes the outputs and writes them, or returns them. It and
    `refuses` may take parameters and knobs by name. The rest are as in kernproof/variant.h.
    """

    def declare(function: Function) -> Function:
        declared.append(
            make(
                op,
                function,
                name,
                knobs,
                refuses,
                computes_in=computes_in,
                accumulates_in=accumulates_in,
                approximate=approximate,
                deterministic=deterministic,
                synchronises=synchronises,
                baseline=baseline,
                improves_on=improves_on,
                tile=tile,
                min_sm=min_sm,
            )
        )
        return function

    return declare
