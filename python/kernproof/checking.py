"""`check` for a test: the harness runs in processes of its own, and a failure is an exception."""

from __future__ import annotations

import json
import pickle
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from kernproof import dtypes, pickling, program, variants
from kernproof.host import Host, Plugin
from kernproof.operations import Operation
from kernproof.variants import Variant

_SUPERVISOR_CODE = """import json, sys
sys.path[:] = json.loads(sys.argv[1])
from kernproof.checking import supervise
supervise(sys.argv[2], sys.argv[3:])
"""


class CheckError(AssertionError):
    """A variant failed, crashed or hung. `rows` are those of the results file."""

    def __init__(self, diagnosis: str, rows: Sequence[dict[str, Any]] = ()) -> None:
        super().__init__(diagnosis)
        self.rows = list(rows)


def _declared(function: Callable[..., Any] | None, op: Operation | str | None) -> list[Variant]:
    found = {
        (variant.op_name, variant.name): variant  # of one name, the last declaration counts
        for variant in variants.declared
        if function in (None, variant.function) and op in (None, variant.op)
    }
    return list(found.values())


def _select(subject: Any, functions: Sequence[Callable[..., Any]]) -> list[Variant]:
    if not isinstance(subject, Operation | str):
        return [variant for each in (subject, *functions) for variant in _only_declared(each)]
    if not functions:
        return _declared(None, subject)
    chosen = [
        (_declared(each, subject) or [variants.make(subject, each)])[-1] for each in functions
    ]
    names = [variant.name for variant in chosen]
    return [
        replace(variant, name=f"{variant.name}_{i}") if names.count(variant.name) > 1 else variant
        for i, variant in enumerate(chosen)
    ]


def _only_declared(function: Callable[..., Any]) -> list[Variant]:
    found = _declared(function, None)
    if not found:
        raise ValueError(f"{function!r} is no variant: use @kp.variant, or kp.check(op, function)")
    return found


def _words(chosen: Sequence[Variant], settings: Mapping[str, Any]) -> list[str]:
    params = {name for variant in chosen for name in variants.interface(variant.op)[2]}
    knobs = {name for variant in chosen for name in variant.knobs}
    words = [f"--op={name}" for name in dict.fromkeys(variant.op_name for variant in chosen)]
    words += [f"--variant={name}" for name in dict.fromkeys(variant.name for variant in chosen)]
    for name, value in settings.items():
        values = value if isinstance(value, list | tuple | range) else [value]
        option = f"--{name.replace('_', '-')}"
        if name in params or name in knobs:
            texts = (dtypes.name_of(int(v) if isinstance(v, bool) else v) for v in values)
            words += ["--set" if name in params else "--knob", f"{name}={','.join(texts)}"]
        elif isinstance(value, bool):
            words += [option] * value
        else:
            words += [f"{option}={each}" for each in values]
    return words


def _write(folder: Path, chosen: Sequence[Variant], caller: ModuleType | None) -> None:
    """The supervisor gets no function, and so need not import PyTorch."""
    ops = list(dict.fromkeys(v.op for v in chosen if isinstance(v.op, Operation)))
    bare = (
        [replace(op, reference=None) for op in ops],
        [replace(v, op=v.op_name, function=None, refuses=None) for v in chosen],
    )
    (folder / "outline").write_bytes(pickle.dumps(bare))
    try:
        whole = pickling.dumps((ops, chosen), [caller] if caller else [])
    except (pickle.PicklingError, TypeError, AttributeError, KeyError) as error:
        raise ValueError(
            f"kp.check cannot send these functions to its worker ({error}): "
            "define what they use at the top level of a module"
        ) from error
    (folder / "plugin").write_bytes(whole)


def _stamp(path: Path) -> tuple[int, int] | None:
    """Changes when the file is replaced."""
    return (path.stat().st_ino, path.stat().st_mtime_ns) if path.is_file() else None


def supervise(folder: str, argv: Sequence[str]) -> NoReturn:
    plugin: Plugin = pickle.loads(Path(folder, "outline").read_bytes())
    worker = program.worker_command(pickle=str(Path(folder, "plugin")), argv=["kernproof"])
    sys.exit(Host(lambda: plugin).run(argv, worker))


def check(
    subject: Operation | str | Callable[..., Any],
    /,
    *functions: Callable[..., Any],
    **settings: Any,
) -> list[dict[str, Any]]:
    """Runs the harness's `check`, and returns its rows, or raises CheckError with its diagnosis.

    It takes declared variants; or an operation and any callables; or an operation alone, for all
    its Python variants. A keyword sets a parameter or a knob (n=[1, 33], dtype=torch.bfloat16), or
    else an option of the command (case="small", seed=3, backend="emu").
    """
    __tracebackhide__ = True
    if program.loading:
        return []
    chosen = _select(subject, functions)
    if not chosen:
        raise ValueError(f"{getattr(subject, 'name', subject)} has no variant in Python to check")
    with tempfile.TemporaryDirectory(prefix="kernproof-") as folder:
        _write(Path(folder), chosen, sys.modules.get(sys._getframe(1).f_globals["__name__"]))
        output = str(settings.pop("output", folder))
        written = Path(output, "results.json")
        earlier = _stamp(written)
        start = [sys.executable, "-c", _SUPERVISOR_CODE, json.dumps(sys.path, default=str), folder]
        ended = subprocess.run(
            [*start, "check", "--output", output, *_words(chosen, settings)],
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        # Progress is of no use afterwards, and a replay would need these functions.
        said = re.sub(r"(?m)^(\[\d+/\d+\] |kernproof: (wrote|back end)).*\n", "", ended.stderr)
        # Python, too, exits with 1 when it fails.
        if ended.returncode not in (0, 1) or _stamp(written) == earlier:
            raise (ValueError if ended.returncode == 2 else RuntimeError)(said.strip())
        results = json.loads(written.read_text(encoding="utf-8"))
    rows: list[dict[str, Any]] = results["results"]
    if ended.returncode:
        table = re.sub(r"(?im)^ *replay: .*\n", "", ended.stdout)
        raise CheckError(f"\n{table}{said}".rstrip(), rows)
    sys.stderr.write(said)
    return rows
