"""libkernproof on PyTorch's tensors: any operation, by name, with the variant that was picked."""

from __future__ import annotations

import functools
import math
import os
from typing import Any

import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack

from kernproof import _native, dtypes

_WORKSPACE_ALIGNMENT = 256
# A launch is on every model's hot path, so it calls what torch.compile's own code calls. The public
# functions for these take as long as the launch itself.
_C: Any = torch._C
_empty_on_gpu = _C._dynamo.guards._empty_strided_cuda
_empty_on_cpu = _C._dynamo.guards._empty_strided_cpu


class Plan:
    """An operation under one setting of its parameters. An absent tensor has the shape ()."""

    def __init__(self, op: str, settings: str) -> None:
        self._plan, slots = _native.plan(op, settings)
        self.shapes = {name: shape for name, _, shape in slots}
        self.dtypes = {name: dtypes.torch_dtype(dtype) for name, dtype, _ in slots}
        self._layouts = [
            (shape, _row_major(shape), self.dtypes[name]) if shape else None
            for name, shape in self.shapes.items()
        ]
        self._workspace_bytes: dict[tuple[int, bool, int], int] = {}

    def choose(self, on_gpu: bool) -> tuple[str, int]:
        """The variant, and its bytes of workspace."""
        return _native.choose(self._plan, not on_gpu, _is_deterministic())

    def launch(self, gpu: int, tensors: list[Tensor | None]) -> list[Tensor]:
        """On that GPU's current stream; for -1, on the CPU.

        It allocates the tensors that come after those given, and returns them.
        """
        stream, empty = None, _empty_on_cpu
        if gpu >= 0:
            if gpu != _C._cuda_getDevice():
                with torch.cuda.device(gpu):
                    return self.launch(gpu, tensors)
            stream, empty = _C._cuda_getCurrentRawStream(gpu), _empty_on_gpu
        made = []
        for layout in self._layouts[len(tensors) :]:
            if layout:
                made.append(empty(*layout))
            tensors.append(made[-1] if layout else None)
        deterministic = _is_deterministic()
        key = gpu, deterministic, _picks_loaded
        size = self._workspace_bytes.get(key)
        if size is None:
            size = self._workspace_bytes[key] = self.choose(gpu >= 0)[1]
        workspace = None
        if size:
            workspace = to_dlpack(empty((size,), (1,), torch.uint8) if gpu >= 0 else _aligned(size))
        _native.launch(self._plan, stream, deterministic, workspace, to_dlpack, tensors)
        return made


def _row_major(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(max(n, 1) for n in shape[axis + 1 :]) for axis in range(len(shape)))


def _is_deterministic() -> bool:
    asked: bool = _C._get_deterministic_algorithms()
    return asked and not _C._get_deterministic_algorithms_warn_only()


def _aligned(size: int) -> Tensor:
    padded = torch.empty(size + _WORKSPACE_ALIGNMENT, dtype=torch.uint8, device="cpu")
    return padded[-padded.data_ptr() % _WORKSPACE_ALIGNMENT :]


_cached_plan = functools.lru_cache(maxsize=256)(Plan)
_picks_loaded = 0


def plan(op: str, /, **params: Any) -> Plan:
    """Parameters that are left out keep the defaults that `kernproof list` shows."""
    words = [f"{name}={dtypes.name_of(value)}" for name, value in params.items()]
    for word in words:
        if " " in word:
            raise ValueError(f"{op}: {word} holds a space")
    return _cached_plan(op, " ".join(words))


def launch(op: str, /, *tensors: Tensor | None, **params: Any) -> None:
    """Runs an operation on its inputs and outputs, in its own order, with no autograd.

    A tensor with the wrong dtype, shape, strides or device is a ValueError that names it.
    """
    gpu = next((tensor.get_device() for tensor in tensors if tensor is not None), -1)
    planned = plan(op, **params)
    planned.launch(gpu, [*tensors, *[None] * (len(planned.shapes) - len(tensors))])


def load_picks(path: str | os.PathLike[str]) -> None:
    """Puts the picks of a file from `kernproof pick` ahead of the built-in ones."""
    global _picks_loaded
    _native.load_picks(os.fsencode(path))
    _picks_loaded += 1
