"""Makes a torch.library operator from an operation's descriptor."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from kernproof import _native, library

# Given the gradients of the outputs, the inputs, which of those need one, and the options.
Backward = Callable[
    [Sequence[Tensor], Sequence[Tensor], Sequence[bool], dict[str, Any]], Sequence[Tensor | None]
]

_LIBRARY = torch.library.Library("kernproof", "DEF")
# Primes that stand for symbolic sizes, to see where those go in the outputs' shapes.
_MARKERS = (65537, 65539, 65543)
_BACKENDS = (torch.DispatchKey.CUDA, torch.DispatchKey.CPU)


def _axes(inputs: Sequence[dict[str, Any]], params: set[str]) -> dict[str, tuple[int, int]]:
    """Which input and axis gives each parameter, from help such as "[n,channels]"."""
    found: dict[str, tuple[int, int]] = {}
    for position, tensor in enumerate(inputs):
        listed = re.match(r"\[(.*?)\]", tensor["help"])
        for axis, extent in enumerate(listed[1].split(",") if listed else []):
            if extent in params:
                found.setdefault(extent, (position, axis))
    return found


def _argument(param: dict[str, Any], default: Any) -> str:
    name = param["name"]
    if name == "dtype":
        return "ScalarType? dtype=None"
    if param["role"] == "size":
        return f"SymInt {name}"
    kind = "str" if "choices" in param else "int" if param["integer"] else "float"
    return f"{kind} {name}={json.dumps(float(default) if kind == 'float' else default)}"


@functools.cache
def _only_backend_is_left(raw_keys: int) -> bool:
    """Whether no mode, tracing or tensor subclass waits for the call, after autograd."""
    keys = torch.DispatchKeySet.from_raw_repr(raw_keys) & torch._C._after_autograd_keyset
    for passes_through in (torch.DispatchKey.ADInplaceOrView, torch.DispatchKey.BackendSelect):
        keys = keys.remove(passes_through)
    return keys.highestPriorityTypeId() in _BACKENDS


class Operator:
    """torch.ops.kernproof.NAME takes the inputs, then the parameters that their shapes leave open.

    `hidden` parameters keep their defaults. Further keywords replace the descriptor's defaults.
    """

    def __init__(
        self, name: str, backward: Backward | None, hidden: Sequence[str] = (), **defaults: Any
    ) -> None:
        described = json.loads(_native.describe(name))
        inputs = [tensor for tensor in described["tensors"] if tensor["direction"] == "in"]
        params = {p["name"]: p for p in described["params"] if p["role"] != "generator"}
        self._name = name
        self._backward = backward
        self._count = len(inputs)
        self._inputs = tuple(range(len(inputs)))
        self._axes = _axes(inputs, set(params))
        self._sizes = [p["name"] for p in params.values() if p.get("max", 0) > _MARKERS[-1]]
        self._sizes = [size for size in self._sizes if params[size]["role"] == "size"]
        self._has_dtype = "dtype" in params
        stored = [i for i, tensor in enumerate(inputs) if tensor["dtype"] == "dtype"]
        self._typed_by = stored[0] if stored else 0
        taken = {*self._axes, *hidden, *(["dtype"] if stored else [])}
        self._defaults = {
            key: None if key == "dtype" else defaults.get(key, param["default"])
            for key, param in params.items()
            if key not in taken
        }
        self._plan = functools.lru_cache(maxsize=256)(self._make_plan)

        shapes = list(library.plan(name).shapes.values())[self._count :]
        arguments = [f"Tensor {tensor['name']}" for tensor in inputs]
        arguments += [_argument(params[key], value) for key, value in self._defaults.items()]
        results = ", ".join("Tensor" for shape in shapes if shape)
        _LIBRARY.define(f"{name}({', '.join(arguments)}) -> ({results})")
        self.overload = getattr(torch.ops.kernproof, name).default
        for backend in ("CPU", "CUDA"):
            _LIBRARY.impl(name, lambda *args: self._run(args), backend)
        torch.library.register_fake(self.overload, self._fake, lib=_LIBRARY)
        _LIBRARY.impl(name, self._autograd_kernel(), "Autograd", with_keyset=True)

    def __call__(self, *inputs: Tensor, **options: Any) -> Any:
        """Takes the options of a related operator, and ignores those that are not its own."""
        return self.overload(*inputs, *(options.get(*item) for item in self._defaults.items()))

    def _options(self, given: Sequence[Any]) -> dict[str, Any]:
        """The dispatcher leaves out the last arguments where they have their defaults."""
        return self._defaults | dict(zip(self._defaults, given, strict=False))

    def _params(
        self, shapes: Sequence[Sequence[int]], dtype: torch.dtype, options: Sequence[Any]
    ) -> dict[str, Any]:
        params = self._options(options)
        for name, (position, axis) in self._axes.items():
            # With too few axes, the library says what the shape should be.
            params[name] = shapes[position][axis] if axis < len(shapes[position]) else 1
        if self._has_dtype:
            params["dtype"] = params.get("dtype") or dtype
        return params

    def _make_plan(self, dtype: torch.dtype, *args: Any) -> library.Plan:
        """From the arguments, with each tensor's shape in its place."""
        params = self._params(args[: self._count], dtype, args[self._count :])
        return library.plan(self._name, **params)

    def _run(self, args: Sequence[Any]) -> Any:
        """Every call of a model comes through here: see benchmarks/overhead.py."""
        tensors, key = [], [args[self._typed_by].dtype, *args]
        for i in self._inputs:
            tensors.append(args[i].contiguous())
            key[i + 1] = args[i].shape
        plan = self._plan(*key)
        results = plan.launch(args[0].get_device(), tensors)
        return results[0] if len(results) == 1 else tuple(results)

    def _fake(self, *args: Any) -> Any:
        shapes = [tensor.shape for tensor in args[: self._count]]
        params = self._params(shapes, args[self._typed_by].dtype, args[self._count :])
        sizes = {}
        for name, marker in zip(self._sizes, _MARKERS, strict=False):
            sizes[marker], params[name] = params[name], marker
        params = {k: int(v) if isinstance(v, torch.SymInt) else v for k, v in params.items()}
        plan = library.plan(self._name, **params)
        results = [
            args[0].new_empty([sizes.get(n, n) for n in shape], dtype=plan.dtypes[name])
            for name, shape in list(plan.shapes.items())[self._count :]
            if shape
        ]
        return results[0] if len(results) == 1 else tuple(results)

    def _autograd_kernel(self) -> Callable[..., Any]:
        """As register_autograd makes one, less a second trip through the dispatcher."""
        count = self._count

        def below_autograd(keys: torch.DispatchKeySet, args: Sequence[Any]) -> Any:
            if _only_backend_is_left(keys.raw_repr()):
                return self._run(args)
            with torch._C._AutoDispatchBelowAutograd():
                return self.overload.redispatch(keys & torch._C._after_autograd_keyset, *args)

        def forward(ctx: Any, rest: tuple[Any, ...], *inputs: Tensor) -> Any:
            keys, ctx.options = rest
            ctx.save_for_backward(*inputs)
            return below_autograd(keys, inputs + ctx.options)

        def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
            if not self._backward:
                raise NotImplementedError(f"kernproof has no derivative of {self._name}")
            options = self._options(ctx.options)
            return None, *self._backward(
                grads, ctx.saved_tensors, ctx.needs_input_grad[1:], options
            )

        methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
        function: Any = type(f"kernproof_{self._name}", (torch.autograd.Function,), methods)

        def kernel(keys: torch.DispatchKeySet, *args: Any) -> Any:
            for i in self._inputs:
                if args[i].requires_grad and torch.is_grad_enabled():
                    return function.apply((keys, args[count:]), *args[:count])
            return below_autograd(keys, args)

        return kernel
