"""Operations whose reference is a PyTorch function. Nothing here imports PyTorch."""

from __future__ import annotations

import ast
import inspect
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from kernproof import dtypes

if TYPE_CHECKING:
    import torch

# The K of truth.h's bound. Each step counts as one rounding, and CUDA's least exact function
# (powf) is good to 4 ulps, which is 8 u.
K = 8
MAX_RANK = 6
MAX_COUNT = 2**40
_ARITHMETIC = (
    *(ast.Expression, ast.BinOp, ast.UnaryOp, ast.Constant, ast.Name, ast.Load),
    *(ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.USub),
)
# With patterns for their aliases in kernproof/dtype.h.
_RARE_FLOATS = {"f64": "64|double", "e4m3": r"e4m3|fp8\b", "e5m2": "e5m2"}

declared: list[Operation] = []


@dataclass(frozen=True)
class Distribution:
    """How an input is generated. A text is arithmetic on the operation's parameters."""

    uniform: bool
    first: float | str
    second: float | str


def normal(mean: float | str = 0, std: float | str = 1) -> Distribution:
    return Distribution(False, mean, std)


def uniform(low: float | str, high: float | str) -> Distribution:
    """From `low` up to, but without, `high`."""
    return Distribution(True, low, high)


_DEFAULT_INPUT = normal("input_mean", "input_std")


@dataclass(frozen=True)
class TensorSpec:
    name: str
    output: bool
    dtype: str  # a type, or the parameter that gives it
    extents: tuple[str, ...]
    distribution: Distribution = _DEFAULT_INPUT

    def dtype_under(self, params: Mapping[str, Any]) -> str:
        return str(params[self.dtype]) if self.dtype.endswith("dtype") else self.dtype

    def shape(self, params: Mapping[str, Any]) -> list[int]:
        shape = [evaluate(extent, params) for extent in self.extents]
        if any(extent < 0 or extent != int(extent) for extent in shape):
            raise ValueError(f"{self.name} would have the shape {shape}")
        return [int(extent) for extent in shape]


@dataclass(frozen=True, eq=False)
class Operation:
    """What `@operation` makes. Calling it calls the reference as it was written."""

    name: str
    summary: str
    params: list[dict[str, Any]]
    tensors: list[TensorSpec]
    cases: list[dict[str, Any]]
    keywords: dict[str, type]  # the parameters that the reference takes
    matmul: str
    reference: Callable[..., Any] | None  # None in a process that only supervises

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        assert self.reference
        return self.reference(*args, **kwargs)


def names_in(expression: str) -> list[str]:
    try:
        nodes = list(ast.walk(ast.parse(expression, mode="eval")))
    except SyntaxError:
        nodes = []
    if not nodes or not all(isinstance(node, _ARITHMETIC) for node in nodes):
        raise ValueError(f'"{expression}" is no name, number or arithmetic, such as n, 3 or 2*d')
    return [node.id for node in nodes if isinstance(node, ast.Name)]


def evaluate(expression: float | str, params: Mapping[str, Any]) -> float:
    """Of an expression that `names_in` has accepted."""
    return float(eval(str(expression), {"__builtins__": {}}, params))


def summary_of(function: object) -> str:
    return (getattr(function, "__doc__", None) or "").strip().split("\n")[0]


def _tensor(text: str, name: str, output: bool, given: Mapping[str, Distribution]) -> TensorSpec:
    typed = re.fullmatch(r"\s*(\w*)\[(.*)\]\s*", text)
    dtype, extents = (typed[1] or "dtype", typed[2].split()) if typed else ("dtype", text.split())
    if dtype not in dtypes.TORCH_NAMES and not dtype.endswith("dtype"):
        known = ", ".join(dtypes.TORCH_NAMES)
        raise ValueError(f'{name} has the type "{dtype}": take {known}, or one such as out_dtype')
    if len(extents) > MAX_RANK:
        raise ValueError(f"{name} has more than {MAX_RANK} axes")
    if dtype in dtypes.INTEGERS and not output and name not in given:
        raise ValueError(f'{name} holds integers: add inputs={{"{name}": kp.uniform(0, "n")}}')
    return TensorSpec(name, output, dtype, tuple(extents), given.get(name, _DEFAULT_INPUT))


def _tensors(
    signature: str,
    arguments: Sequence[str],
    inputs: Mapping[str, Distribution],
    outputs: Sequence[str] | None,
) -> list[TensorSpec]:
    if signature.count("->") != 1:
        raise ValueError(f'"{signature}" is not of the form "n d, d -> n d"')
    ins, outs = (side.split(",") for side in signature.split("->"))
    if len(arguments) < len(ins):
        raise ValueError(f"its signature has {len(ins)} inputs, and it takes {len(arguments)}")
    names = arguments[: len(ins)]
    for name in inputs.keys() - names:
        raise ValueError(f"inputs= names {name}, which is none of {', '.join(names)}")
    outputs = outputs or (["out"] if len(outs) == 1 else [f"out{i}" for i in range(len(outs))])
    if len(outputs) != len(outs) or len({*names, *outputs}) != len(ins) + len(outs):
        raise ValueError(f"outputs= needs {len(outs)} names that no other tensor has")
    return [
        _tensor(text, name, name in outputs, inputs)
        for text, name in zip(ins + outs, [*names, *outputs], strict=True)
    ]


def _cases(cases: Mapping[str, str], sizes: Sequence[str]) -> list[dict[str, Any]]:
    if not any(name.startswith("small") for name in cases):
        example = " ".join(f"{size}=33" for size in sizes)
        raise ValueError(f'it needs a small case, such as small="{example} dtype=*"')
    made = []
    for name, settings in cases.items():
        for size in sizes:
            if not re.search(rf"(^|\s){size}=", settings):
                raise ValueError(f"its case {name} leaves out {size}")
        misaligned = name.startswith("misaligned")
        edge = misaligned or name.startswith("edge")
        use = "smoke" if name.startswith("small") else "edge" if edge else "standard"
        made.append({"name": name, "use": use, "settings": settings, "misaligned": misaligned})
    return made


def _param(name: str, kind: str, default: float, low: float, high: float, about: str) -> Any:
    return {"name": name, "type": kind, "default": default, "min": low, "max": high, "help": about}


def _option(name: str, default: object) -> Any:
    if isinstance(default, bool):
        return _param(name, "integer", int(default), 0, 1, "a flag of the reference")
    if isinstance(default, int):
        return _param(name, "integer", default, -MAX_COUNT, MAX_COUNT, "of the reference")
    if isinstance(default, float):
        return _param(name, "real", default, -1e300, 1e300, "of the reference")
    raise ValueError(f"its parameter {name} is no size or dtype, and has no number as its default")


def _dtype_param(name: str, cases: str) -> Any:
    """It takes the three usual types, and any others that a case gives it."""
    given = " ".join(re.findall(rf"(?:^|\s){name}=(\S*)", cases))
    rare = [each for each, word in _RARE_FLOATS.items() if re.search(word, given.lower())]
    choices = ["dtype"] * (name != "dtype") + ["f32", "f16", "bf16", *rare]
    return _param(name, "dtype", 0, 0, 0, "storage type") | {"choices": " ".join(choices)}


def _params(
    tensors: Sequence[TensorSpec], sizes: Sequence[str], options: Mapping[str, object], cases: str
) -> list[dict[str, Any]]:
    params = []
    for size in sizes:
        may_be_empty = re.search(rf"(^|\s){size}=(\S*,)?0(,|\s|$)", cases)
        params.append(_param(size, "size", 1, 0 if may_be_empty else 1, MAX_COUNT, "an extent"))
    params += [_option(name, default) for name, default in options.items()]
    if named := [tensor.dtype for tensor in tensors if tensor.dtype.endswith("dtype")]:
        params += [_dtype_param(name, cases) for name in dict.fromkeys(["dtype", *named])]
    fed = [t.name for t in tensors if not t.output and t.distribution is _DEFAULT_INPUT]
    if fed:
        feeds = {"feeds": " ".join(fed)}
        params.append(_param("input_mean", "real", 0, -1e30, 1e30, "of normal inputs") | feeds)
        params.append(_param("input_std", "real", 1, 0, 1e30, "of normal inputs") | feeds)
    return params


def _describe(
    reference: Callable[..., Any],
    signature: str,
    inputs: Mapping[str, Distribution],
    outputs: Sequence[str] | None,
    cases: Mapping[str, str],
    matmul: str,
) -> tuple[Any, ...]:
    arguments = inspect.signature(reference).parameters
    tensors = _tensors(signature, list(arguments), inputs, outputs)
    named = (name for tensor in tensors for text in tensor.extents for name in names_in(text))
    sizes = list(dict.fromkeys(named))
    rest = list(arguments.values())[sum(not tensor.output for tensor in tensors) :]
    given_by_tensors = (*sizes, "dtype", *(tensor.dtype for tensor in tensors))
    options = {each.name: each.default for each in rest if each.name not in given_by_tensors}
    params = _params(tensors, sizes, options, " ".join(cases.values()))
    texts = [matmul, *(str(x) for given in inputs.values() for x in (given.first, given.second))]
    for text in texts:
        for unknown in {*names_in(text)} - {param["name"] for param in params}:
            raise ValueError(f'"{text}" uses {unknown}, which is no parameter')
    keywords = {each.name: type(options.get(each.name)) for each in rest}
    return params, tensors, _cases(cases, sizes), keywords


def operation(
    signature: str,
    *,
    name: str | None = None,
    inputs: Mapping[str, Distribution] | None = None,
    outputs: Sequence[str] | None = None,
    matmul: str = "0",
    **cases: str,
) -> Callable[[Callable[..., Any]], Operation]:
    """Makes a PyTorch function the reference of a new operation.

    `signature` gives the shapes, as "n d, d -> n d". `matmul` counts the multiply-adds of its
    matrix products for the roofline, as "m*n*k". Each further keyword is a case. Those whose names
    begin with small, edge or misaligned are for `check`, and the others are timed.
    """

    def declare(reference: Callable[..., Any]) -> Operation:
        called = name or reference.__name__.strip("<>")
        try:
            described = _describe(reference, signature, inputs or {}, outputs, cases, matmul)
        except ValueError as error:
            raise ValueError(f"operation {called}: {error}") from None
        params, tensors, uses, keywords = described
        summary = summary_of(reference)
        made = Operation(called, summary, params, tensors, uses, keywords, matmul, reference)
        declared.append(made)
        return made

    return declare


def may_round(x: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """In a reference, permits a kernel to round `x` to `dtype` here. The value stays as it is."""
    tracing = sys.modules.get("kernproof.tracing")
    return x.to(dtype) if tracing and tracing.Tracer.active else x
