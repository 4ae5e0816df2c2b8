"""Carries functions to a worker, lambdas and closures among them.

A function that cannot be found by name travels as its code and its closure. Its globals do not
travel: the worker loads its module again.
"""

from __future__ import annotations

import importlib
import io
import marshal
import pickle
import sys
from collections.abc import Iterable
from types import CellType, FunctionType, ModuleType
from typing import Any

from kernproof.program import load_file


def _module(name: str, file: str | None) -> ModuleType:
    if name == "__main__" and file:
        name = "kernproof_main"  # so that what stands under its main guard does not run
    if name in sys.modules:
        return sys.modules[name]
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not file or not name.startswith(error.name or "?"):
            raise
        return load_file(file, name)


def _function(code: bytes, module: ModuleType, cells: int) -> FunctionType:
    closure = tuple(CellType() for _ in range(cells))
    return FunctionType(marshal.loads(code), vars(module), closure=closure)


def _fill(function: FunctionType, state: tuple[Any, ...]) -> None:
    function.__defaults__, function.__kwdefaults__, function.__annotations__, contents = state
    for cell, value in zip(function.__closure__ or (), contents, strict=True):
        cell.cell_contents = value


def _triton_kernel(function: FunctionType) -> Any:
    return importlib.import_module("triton").jit(function)


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, modules: Iterable[ModuleType]) -> None:
        super().__init__(file)
        self._homes = {
            id(value): (module, name)
            for module in modules
            for name, value in vars(module).items()
            if callable(value)
        }

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            return _module, (value.__name__, getattr(value, "__file__", None))
        if isinstance(value, FunctionType) and value.__globals__["__name__"] == value.__module__:
            module = sys.modules[value.__module__]
            name = value.__qualname__
            if module.__name__ != "__main__" and vars(module).get(name) is value:
                return NotImplemented if module.__name__ == __name__ else (getattr, (module, name))
            contents = [cell.cell_contents for cell in value.__closure__ or ()]
            state = (value.__defaults__, value.__kwdefaults__, value.__annotations__, contents)
            made = (marshal.dumps(value.__code__), module, len(contents))
            return _function, made, state, None, None, _fill
        if id(value) in self._homes and value is not getattr:
            return getattr, self._homes[id(value)]
        if type(value).__name__ in ("JITFunction", "InterpretedFunction"):
            return _triton_kernel, (value.fn,)
        return NotImplemented


def dumps(value: object, modules: Iterable[ModuleType]) -> bytes:
    """A callable that is a global of one of `modules` travels as its name there."""
    file = io.BytesIO()
    _Pickler(file, modules).dump(value)
    return file.getvalue()
