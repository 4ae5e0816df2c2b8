"""The callbacks through which the harness reaches Python, and the descriptors that hold them."""

from __future__ import annotations

import contextlib
import ctypes
import json
import locale
import os
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from ctypes import c_bool, c_char_p, c_int, c_int64, c_void_p
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kernproof import _native, dtypes
from kernproof.operations import MAX_RANK, K, Operation, evaluate
from kernproof.variants import Variant, arguments_of, keywords_among

if TYPE_CHECKING:
    from kernproof.launching import Launcher
    from kernproof.references import Reference

Plugin = tuple[Sequence[Operation], Sequence[Variant]]

_PACKAGE = Path(__file__).parent
_RAISED = -100  # a kp_status that means nothing else


class ContractError(Exception):
    """The user's code broke a rule of the package. The message says all, so no traceback shows."""


class Host:
    """One run of the program. `load` gives its operations and variants when they are needed."""

    def __init__(self, load: Callable[[], Plugin]) -> None:
        self._load: Callable[[], Plugin] | None = load
        self._operations: Sequence[Operation] = ()
        self._variants: Sequence[Variant] = ()
        self._closures: list[Any] = []
        self._texts: dict[str, Any] = {}
        self._shown: set[str] = set()
        self._launch_failure: str | None = None
        self._reference_failure: str | None = None
        self._launchers: dict[Variant, Launcher] = {}
        self._launched: Launcher | None = None
        self._reference: Reference | None = None

    def run(self, argv: Sequence[str], worker: Sequence[str], script: str = "") -> int:
        sys.stdout.flush()
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        return _native.main(
            [os.fsencode(word) for word in ("kernproof", *argv)],
            [os.fsencode(word) for word in worker],
            os.fsencode(_PACKAGE),
            os.fsencode(script),
            self._text_closure(self._register),
            self._text_closure(self._collect),
            self._text_closure(lambda: self._reference_failure),
            self._text_closure(self._many_rows_refusal, c_char_p, c_void_p, c_char_p),
        )

    def _closure(self, function: Callable[..., Any], result: Any, *arguments: Any) -> int:
        closure = ctypes.CFUNCTYPE(result, *arguments)(function)
        self._closures.append(closure)
        return ctypes.cast(closure, c_void_p).value or 0

    def _text_closure(self, function: Callable[..., str | None], *arguments: Any) -> int:
        """For a callback that returns null or a cause. An exception is a cause too."""

        def as_pointer(*values: Any) -> int | None:
            try:
                text = function(*values)
            except BaseException as error:
                text = self._explain(error)
            if not text:
                return None
            kept = ctypes.create_string_buffer(text.encode(errors="replace"))
            return ctypes.addressof(self._texts.setdefault(text, kept))

        return self._closure(as_pointer, c_void_p, *arguments)

    def _explain(self, error: BaseException, owner: str = "") -> str:
        """One line on an exception. Its traceback is shown, once for each place."""
        if isinstance(error, ContractError):
            return str(error)
        report = traceback.TracebackException.from_exception(error)
        report.stack[:] = [
            frame for frame in report.stack if Path(frame.filename).parent != _PACKAGE
        ]
        places = owner + "".join(report.stack.format())
        if places not in self._shown:
            self._shown.add(places)
            print(f"\n{owner}", *report.format(), sep="", end="", file=sys.stderr)
        own = [frame for frame in report.stack if "-packages/" not in frame.filename]
        where = f" at {Path(own[-1].filename).name}:{own[-1].lineno}" if own else ""
        return f"raised {type(error).__name__}{where}: {' '.join(str(error).split())}".rstrip(": ")

    def _register(self) -> str | None:
        load, self._load = self._load, None
        if not load:
            return None
        try:
            self._operations, self._variants = load()
        except ContractError:
            raise
        except BaseException as error:
            return f"loading the Python code {self._explain(error)}"
        locale.setlocale(locale.LC_NUMERIC, "C")
        described = {
            "operations": [self._describe_operation(op) for op in self._operations],
            "variants": [self._describe_variant(variant) for variant in self._variants],
        }
        try:
            _native.register(json.dumps(described))
        except ValueError as error:
            return str(error)
        return None

    def _describe_operation(self, op: Operation) -> dict[str, Any]:
        def prepare(args: int) -> str | None:
            params = _native.params(op.name, args)
            try:
                _lay_out(op, args, params)
            except (ValueError, ArithmeticError) as error:
                return str(error)
            return None

        def elements(args: int, tensor: int, indices: int, count: int, truths: int) -> bool:
            try:
                from kernproof.references import Reference

                if not self._reference or self._reference.op is not op:
                    narrow = any(v.is_narrow for v in self._variants if v.op_name == op.name)
                    self._reference = Reference(op, narrow)
                self._reference.answer(args, tensor, _native.indices(indices, count), truths)
            except BaseException as error:
                lacks_memory = type(error).__name__ in ("MemoryError", "OutOfMemoryError")
                self._reference_failure = None if lacks_memory else self._explain(error)
                return False
            self._reference_failure = None
            return True

        return {
            "name": op.name,
            "summary": op.summary,
            "params": op.params,
            "tensors": [
                {
                    "name": t.name,
                    "output": t.output,
                    "dtype": t.dtype,
                    "help": f"[{','.join(t.extents)}]",
                }
                for t in op.tensors
            ],
            "cases": op.cases,
            "k": K,
            "prepare": self._text_closure(prepare, c_void_p),
            "elements": self._closure(
                elements, c_bool, c_void_p, c_int, c_void_p, c_int64, c_void_p
            ),
        }

    def _describe_variant(self, variant: Variant) -> dict[str, Any]:
        def launch(args: int, context: int) -> int:
            try:
                from kernproof.launching import Launcher

                if variant not in self._launchers:
                    self._launchers[variant] = Launcher(variant)
                self._launched = self._launchers[variant]
                return 0 if self._launched.launch(args, context) else _RAISED
            except BaseException as error:
                owner = f"{variant.op_name}/{variant.name}: "
                self._launch_failure = f"it {self._explain(error, owner)}"
                return _RAISED

        return variant.traits | {
            "op": variant.op_name,
            "name": variant.name,
            "knobs": variant.knobs,
            "launch": self._closure(launch, c_int, c_void_p, c_void_p),
            "refuses": self._text_closure(
                lambda args, context: _refusal(variant, args, context), c_void_p, c_void_p
            ),
        }

    def _many_rows_refusal(self, op_name: bytes, args: int, size: bytes) -> str | None:
        name = op_name.decode()
        if not _native.on_gpu() and any(variant.op_name == name for variant in self._variants):
            return "on the CPU there is no grid to outgrow, and Triton's interpreter is slow"
        for op in self._operations:
            if op.name == name:
                from kernproof.references import grows_linearly

                # What is wrong with a reference shows in its own cases.
                with contextlib.suppress(Exception):
                    if grows_linearly(op, _native.params(name, args), size.decode()):
                        return None
                return "the reference would need too much time or memory"
        return None

    def _collect(self) -> str | None:
        failure, self._launch_failure = self._launch_failure, None
        launched, self._launched = self._launched, None
        if launched:
            launched.collect()
        return failure


def settings_of(variant: Variant, args: int, context: int) -> tuple[int, dict[str, Any]]:
    """The stream, and the parameters and knobs by name."""
    stream, knobs = _native.context(context, len(variant.knobs))
    params = dtypes.with_torch_dtypes(_native.params(variant.op_name, args))
    return stream, params | dict(zip(variant.knobs, knobs, strict=True))


def _refusal(variant: Variant, args: int, context: int) -> str | None:
    tensors = _native.tensors(variant.op_name, args, -1)
    if not variant.written and any(updated for _, updated in tensors):
        return "it returns its outputs, and so cannot add to one"
    if not variant.refuses:
        return None
    _, settings = settings_of(variant, args, context)
    names = keywords_among(arguments_of(variant.refuses), settings)
    reason = variant.refuses(**{name: settings[name] for name in names})
    return "it refuses these parameters" if reason and not isinstance(reason, str) else reason


def _lay_out(op: Operation, args: int, params: dict[str, Any]) -> None:
    for position, tensor in enumerate(op.tensors):
        shape = tensor.shape(params) or [1]  # to the harness, no axes means no tensor
        drawn = (False, 0.0, 0.0)
        if not tensor.output:
            given = tensor.distribution
            drawn = (given.uniform, evaluate(given.first, params), evaluate(given.second, params))
        extents = (*shape, *[0] * (MAX_RANK - len(shape)))
        _native.lay_out(args, position, len(shape), extents, drawn, tensor.dtype in dtypes.INTEGERS)
    _native.prepared(op.name, args, evaluate(op.matmul, params))
