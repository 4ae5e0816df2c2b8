"""Runs a PyTorch function in float64, and carries each element's errors beside its value.

The errors lie in tensors that mirror the values' storage. So views and writes through them need no
rule, and neither do autograd or Python's own control flow.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch._decomp import decomposition_table
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._mode_utils import no_dispatch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.weak import WeakIdKeyDictionary

from kernproof.formulas import FORMULAS, WholeFunctions
from kernproof.host import ContractError
from kernproof.rules import RULES, Call
from kernproof.truth import Errors, Truth, constant, permit_rounding

_FILLINGS = ("empty", "zeros", "ones", "full")
# These read no tensor's values.
_CONSTANTS = {
    *(f"{filling}_like" for filling in _FILLINGS),
    *(f"new_{filling}" for filling in _FILLINGS),
    *("new_empty_strided", "zero", "lift_fresh", "lift_fresh_copy"),
}


def _widened(tensor: Tensor) -> Tensor:
    return tensor.double() if tensor.is_floating_point() else tensor


def _tensors_in(*values: Any) -> list[Tensor]:
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, Tensor)]


def _by_name(operator: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    return {
        each.name: args[i] if i < len(args) else kwargs.get(each.name, each.default_value)
        for i, each in enumerate(operator._schema.arguments)
    }


class Tracer(TorchDispatchMode):
    active: ClassVar[bool] = False

    def __init__(self, arithmetic: torch.dtype, narrow: bool, device: torch.device) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.arithmetic = arithmetic
        self._narrow = narrow
        self._device = device
        self._mirrors = WeakIdKeyDictionary()
        self._expanding: list[Any] = []  # operators whose formulas are running
        self.sizes: list[int] = []  # of the tensors that it has computed

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or PyTorch would import its compiler, which takes seconds

    def truth(self, x: Any) -> Truth:
        if not isinstance(x, Tensor):
            number = torch.tensor(x, dtype=torch.float64, device=self._device)
            return Truth(number, constant(number, self.arithmetic))
        mirror = self._mirrors.get(x.untyped_storage(), Errors())
        return Truth(x, mirror.map(lambda flat: _like(flat, x)))

    def _record(self, x: Tensor, errors: Errors) -> None:
        self.sizes.append(x.numel())
        if not x.is_floating_point():
            errors = Errors(slack=errors.slack)
        storage = x.untyped_storage()
        mirror = list(self._mirrors.get(storage, Errors()))
        for i, part in enumerate(errors):
            if part is not None and mirror[i] is None:
                mirror[i] = x.new_zeros(storage.nbytes() // x.element_size(), dtype=torch.float64)
            if mirror[i] is not None:
                _like(mirror[i], x)[...] = 0 if part is None else part
        self._mirrors[storage] = Errors(*mirror)

    def limit_narrow_scale(
        self, x: Tensor, inputs: list[Tensor], most: Callable[[], Tensor]
    ) -> None:
        with no_dispatch(), torch.no_grad():
            errors = self.truth(x).errors
            exact = all(self.truth(each).errors.exact for each in inputs)
            if self._narrow and exact and errors.scale is not None:
                self._record(x, errors._replace(scale=errors.scale.fmin(most())))

    def __torch_dispatch__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        kwargs = dict(kwargs or {})
        if any(tensor.is_complex() for tensor in _tensors_in(args, kwargs)):
            raise ContractError(f"calls {func} on complex numbers: write out their two parts")
        if func._can_decompose():
            with self:
                return func.decompose(*args, **kwargs)
        name = func.overloadpacket.__name__ if func.namespace == "aten" else ""
        only_views = func.is_view or torch.Tag.inplace_view in func.tags or name == "_unsafe_view"
        if only_views and name != "lift_fresh" and func is not torch.ops.aten.view.dtype:
            return func(*args, **kwargs)
        if torch.Tag.nondeterministic_seeded in func.tags:
            raise ContractError(f"calls {func}, which is random: make its result an input")
        if func._schema.is_mutable and name.endswith("_"):
            return self._in_place(func, args, kwargs)

        args = tree_map_only(Tensor, _widened, args)
        asked = kwargs.get("dtype")
        if not (asked and asked.is_floating_point):
            return self._compute(func, name, args, kwargs)
        result = self._compute(func, name, args, kwargs | {"dtype": torch.float64})
        self._record(result, permit_rounding(self.truth(result), asked, self.arithmetic))
        return result

    def _in_place(self, func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Tensor:
        name = func.overloadpacket.__name__.removesuffix("_")
        target: Tensor = args[0]
        if name == "_index_put_impl":
            name, args = "index_put", args[:4]
        if not hasattr(torch.ops.aten, name):
            raise self._unknown(func)
        with self:
            result = getattr(torch.ops.aten, name)(*args, **kwargs).to(target.dtype)
        target.copy_(result)
        self._record(target, self.truth(result).errors)
        return target

    def _compute(self, func: Any, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        inputs = _tensors_in(args, kwargs)
        if func._schema.is_mutable:
            raise self._unknown(func)
        if name in FORMULAS:
            return self._expand(func, FORMULAS[name], args, kwargs)
        if name in RULES:
            result = func(*args, **kwargs)
            named = _by_name(func, args, kwargs)
            call = Call(func, named, result, self.arithmetic, self._narrow, self.truth)
            errors = RULES[name](call)
            if errors is NotImplemented:
                raise self._unknown(func)
            several = errors if isinstance(errors, list) else [errors]
            for tensor, own in zip(_tensors_in(result), several, strict=True):
                self._record(tensor, own)
            return result
        if name in _CONSTANTS or (name and not inputs):
            result = func(*args, **kwargs)
            for tensor in _tensors_in(result):
                if "empty" not in name:
                    self._record(tensor, constant(tensor, self.arithmetic))
            return result
        if name == "_local_scalar_dense" and self.truth(args[0]).errors.scale is None:
            return func(*args, **kwargs)
        if not any(tensor.is_floating_point() for tensor in inputs):
            result = func(*args, **kwargs)
            if not any(tensor.is_floating_point() for tensor in _tensors_in(result)):
                return result
        formula = decomposition_table.get(func) or getattr(func, "impl_aten", None)
        return self._expand(func, formula, args, kwargs)

    def _expand(self, func: Any, formula: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        # The decomposition of a primitive leads back to that primitive.
        if not formula or func in self._expanding:
            raise self._unknown(func)
        self._expanding.append(func)
        try:
            with self:
                return formula(*args, **kwargs)
        finally:
            self._expanding.pop()

    def _unknown(self, func: Any) -> ContractError:
        called = self._expanding[0] if self._expanding else func
        return ContractError(f"calls {called}, for which there is no error rule: write it out")


def _like(flat: Tensor, x: Tensor) -> Tensor:
    return flat.as_strided(x.shape, x.stride(), x.storage_offset())


def _run(
    tracer: Tracer,
    function: Callable[..., Any],
    inputs: Sequence[Tensor],
    keywords: Mapping[str, Any],
) -> list[Truth]:
    wide = [_widened(tensor).clone() for tensor in inputs]
    usual = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    Tracer.active = True
    try:
        whole = WholeFunctions(tracer.arithmetic, tracer.limit_narrow_scale)
        with wide[0].device, sdpa_kernel(SDPBackend.MATH), whole, torch.enable_grad(), tracer:
            returned = function(*wide, **keywords)
    finally:
        Tracer.active = False
        torch.set_default_dtype(usual)
    outputs = returned if isinstance(returned, tuple | list) else [returned]
    if not all(isinstance(output, Tensor) for output in outputs):
        raise ContractError("must return a tensor, or a tuple of tensors")
    return [tracer.truth(output.detach()) for output in outputs]


def trace(
    function: Callable[..., Any],
    inputs: Sequence[Tensor],
    keywords: Mapping[str, Any],
    arithmetic: torch.dtype = torch.float32,
    narrow: bool = False,
) -> list[Truth]:
    """The function's outputs, with the errors of a kernel that computes in `arithmetic`.

    If `narrow`, their scale and drift are as they count under a declared precision.
    """
    return _run(Tracer(arithmetic, narrow, inputs[0].device), function, inputs, keywords)


def footprint(
    function: Callable[..., Any], inputs: Sequence[Tensor], keywords: Mapping[str, Any]
) -> tuple[int, int]:
    """How many tensors the function computes, and how many elements they have in all."""
    tracer = Tracer(torch.float32, False, inputs[0].device)
    _run(tracer, function, inputs, keywords)
    return len(tracer.sizes), sum(tracer.sizes)
