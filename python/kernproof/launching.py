"""Calls a variant on the harness's tensors and stream, and takes the outputs that it returns."""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from kernproof import _native, toolkits
from kernproof.host import ContractError, settings_of
from kernproof.operations import Operation
from kernproof.variants import Variant

_LEGACY_STREAM = 1  # cudaStreamLegacy
_ALLOCATORS = (torch.empty, torch.empty_like, Tensor.new_empty)


def harness_tensors(op: Operation | str, args: int, gpu: int) -> list[Tensor | None]:
    capsules = _native.tensors(op if isinstance(op, str) else op.name, args, gpu)
    tensors = [None if capsule is None else torch.from_dlpack(capsule) for capsule, _ in capsules]
    if isinstance(op, str):
        return tensors
    return [
        tensor if tensor is None or spec.extents else tensor.view(())
        for tensor, spec in zip(tensors, op.tensors, strict=True)
    ]


class _Allocations(TorchFunctionMode):
    """Counts a launch's calls of torch.empty, and answers some with the harness's outputs.

    A function that allocates its result then writes between guard bands, as any other does.
    """

    def __init__(self, places: dict[int, Tensor]) -> None:
        super().__init__()
        self.places = places
        self.storages: list[weakref.ref[torch.UntypedStorage]] = []

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        made = func(*args, **(kwargs or {}))
        if torch.compiler.is_compiling() or func not in _ALLOCATORS:
            return made
        place = self.places.get(len(self.storages))
        if place is not None and _fits(made, place):
            made = place.view(made.shape)
        self.storages.append(weakref.ref(made.untyped_storage()))
        return made


def _fits(made: Tensor, place: Tensor) -> bool:
    alike = (made.numel(), made.dtype, made.device) == (place.numel(), place.dtype, place.device)
    return alike and made.is_contiguous() and not made.requires_grad


def _validated(result: object, output: Tensor, name: str) -> Tensor:
    # A subclass could put off its work until the copy, which is not timed.
    if type(result) not in (Tensor, torch.nn.Parameter):
        raise ContractError(f"returned a {type(result).__name__} as {name}, not a plain tensor")
    assert isinstance(result, Tensor)
    for quality in ("shape", "dtype", "device"):
        got, wanted = getattr(result, quality), getattr(output, quality)
        if got != wanted:
            raise ContractError(f"returned {name} with the {quality} {got}, not {wanted}")
    return result.detach().contiguous()


class Launcher:
    def __init__(self, variant: Variant) -> None:
        self._variant = variant
        self._gpu = -1
        if _native.on_gpu():
            if not torch.cuda.is_available():
                raise ContractError("needs a PyTorch that can use this GPU, or --backend emu")
            self._gpu = torch.cuda.current_device()
        toolkits.adapt(on_gpu=self._gpu >= 0)
        self._stream = 0
        self._settings: dict[str, Any] = {}
        self._returned_by: dict[int, int] = {}  # from an allocation's number to an output's
        self._pending: list[tuple[Tensor, Tensor]] = []
        self._given: list[Tensor | None] = []

    def _on_stream(self) -> contextlib.AbstractContextManager[Any]:
        if self._gpu < 0:
            return contextlib.nullcontext()
        if self._stream == _LEGACY_STREAM:
            return torch.cuda.stream(torch.cuda.default_stream())
        return torch.cuda.stream(torch.cuda.ExternalStream(self._stream))

    def launch(self, args: int, context: int) -> bool:
        """False if it cannot be captured in a graph. What that means is the harness's to say."""
        self._pending = []
        self._stream, settings = settings_of(self._variant, args, context)
        if settings != self._settings:
            self._settings, self._returned_by = settings, {}
        tensors = harness_tensors(self._variant.op, args, self._gpu)
        with self._on_stream():
            if self._gpu < 0 or not torch.cuda.is_current_stream_capturing():
                self._pending = self._call(tensors)
                return True
            with contextlib.suppress(RuntimeError):
                self._call(tensors)
                return True
        return False

    def _call(self, tensors: Sequence[Tensor | None]) -> list[tuple[Tensor, Tensor]]:
        variant = self._variant
        assert variant.function
        keywords = {name: self._settings[name] for name in variant.keywords}
        count = len(variant.inputs)
        self._given = list(tensors)
        if variant.written:
            variant.function(*tensors[: count + variant.written], **keywords)
            return []

        named = zip(variant.outputs, tensors[count:], strict=True)
        outputs = [(name, tensor) for name, tensor in named if tensor is not None]
        places = {number: outputs[i][1] for number, i in self._returned_by.items()}
        with _Allocations(places) as allocations:
            returned = variant.function(*tensors[:count], **keywords)
        several = returned if isinstance(returned, tuple | list) else [returned]
        results = [result for result in several if result is not None]
        if len(results) != len(outputs):
            names = ", ".join(name for name, _ in outputs)
            raise ContractError(f"returned {len(results)} tensors: return {names}, or take them")
        pairs = [
            (_validated(result, output, name), output)
            for result, (name, output) in zip(results, outputs, strict=True)
        ]
        # The first launch shows which allocations are returned. A buffer that the function keeps
        # for later launches is not allocated again, and so never becomes the harness's.
        self._returned_by = {
            number: i
            for number, storage in enumerate(allocations.storages)
            for i, (result, _) in enumerate(pairs)
            if storage() is result.untyped_storage()
        }
        return [(result, out) for result, out in pairs if result.data_ptr() != out.data_ptr()]

    def collect(self) -> None:
        pending, self._pending = self._pending, []
        given = {t.untyped_storage().data_ptr() for t in self._given if t is not None}
        with self._on_stream():
            for result, output in pending:
                output.copy_(result)
            # The allocator hands this memory out again, and must not hand out the answer with it.
            for result, _ in pending:
                if result.untyped_storage().data_ptr() not in given:
                    result.view(-1).view(torch.uint8).fill_(0xFF)
