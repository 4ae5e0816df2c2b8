"""Answers the harness's questions to a reference, from a traced run on its inputs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack

from kernproof import _native, dtypes
from kernproof.host import ContractError
from kernproof.launching import harness_tensors
from kernproof.operations import K, Operation, TensorSpec
from kernproof.tracing import footprint, trace
from kernproof.truth import Truth

# The K of a declared precision. Its steps only round their operands and their results.
NARROW_K = 3


def _validated(truth: Truth, spec: TensorSpec, params: dict[str, Any]) -> Truth:
    shape = spec.shape(params)
    if list(truth.value.shape) != shape:
        raise ContractError(f"gives {spec.name} the shape {list(truth.value.shape)}, not {shape}")
    if truth.value.is_floating_point() and spec.dtype in dtypes.INTEGERS:
        raise ContractError(f"gives {spec.name} as floats, not as {spec.dtype}")
    return truth


def _keywords(op: Operation, params: dict[str, Any]) -> dict[str, Any]:
    given = dtypes.with_torch_dtypes(params)
    return {
        name: bool(given[name]) if kind is bool else given[name]
        for name, kind in op.keywords.items()
    }


def grows_linearly(op: Operation, params: dict[str, Any], size: str) -> bool:
    """Whether twice this size takes the reference as many steps, and at most twice the memory."""
    assert op.reference
    found = []
    for extent in (256, 512):
        given = params | {size: extent}
        inputs = [
            torch.zeros(spec.shape(given), dtype=dtypes.torch_dtype(spec.dtype_under(given)))
            for spec in op.tensors
            if not spec.output
        ]
        found.append(footprint(op.reference, inputs, _keywords(op, given)))
    (steps, elements), (more_steps, more_elements) = found
    return more_steps == steps and more_elements <= 2 * elements


class Reference:
    """If `narrow`, a variant declares a precision, which takes a second trace."""

    def __init__(self, op: Operation, narrow: bool) -> None:
        self.op = op
        self._narrow = narrow
        self._device = "cuda" if _native.on_gpu() and torch.cuda.is_available() else "cpu"
        self._serial = 0
        self._traces: dict[tuple[Any, ...], list[Truth]] = {}

    def _run(self, inputs: Sequence[Tensor], params: dict[str, Any], narrow: bool) -> list[Truth]:
        op = self.op
        assert op.reference
        specs = op.tensors[len(inputs) :]
        in_f64 = any(spec.dtype_under(params) == "f64" for spec in specs)
        arithmetic = torch.float64 if in_f64 else torch.float32
        truths = trace(op.reference, inputs, _keywords(op, params), arithmetic, narrow)
        if len(truths) != len(specs):
            raise ContractError(f"returns {len(truths)} tensors, not {len(specs)}")
        return [_validated(*pair, params) for pair in zip(truths, specs, strict=True)]

    def _outputs(self, args: int, narrow: bool) -> list[Truth]:
        """The harness asks many times about the same inputs, by turns as stored and unrounded."""
        params = _native.params(self.op.name, args)
        if self._serial != _native.serial(args):
            self._serial, self._traces = _native.serial(args), {}
        key = narrow, *(spec.dtype_under(params) for spec in self.op.tensors)
        if key not in self._traces:
            given = zip(harness_tensors(self.op, args, -1), self.op.tensors, strict=True)
            inputs = [x.to(self._device) for x, spec in given if x is not None and not spec.output]
            self._traces[key] = self._run(inputs, params, narrow)
        return self._traces[key]

    def answer(self, args: int, tensor: int, indices: Any, truths: int) -> None:
        output = tensor - len(self.op.tensors)
        truth, narrow = (self._outputs(args, kind)[output] for kind in (False, self._narrow))
        at = torch.from_dlpack(indices).to(self._device)
        value = truth.value.take(at)
        finite = value.isfinite()
        columns = [value.double()]
        for part in (*truth.errors, *narrow.errors[:2]):
            columns.append(columns[0].new_zeros(len(at)) if part is None else part.take(at))
            columns[-1].masked_fill_(~finite, 0)
        columns[-2] *= NARROW_K / K
        whole = self.op.tensors[tensor].dtype in dtypes.INTEGERS
        integers = to_dlpack(value.long().cpu()) if whole else None
        _native.answer(truths, to_dlpack(torch.stack(columns, 1).cpu()), integers)
