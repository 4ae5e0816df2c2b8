"""The ways into the program: a user's script, the `kernproof` command, and their workers.

A worker is a new interpreter. It opens its back end, and only then loads the user's code.
"""

from __future__ import annotations

import faulthandler
import importlib.util
import json
import os
import pickle
import sys
from collections.abc import Sequence
from importlib.machinery import SourceFileLoader
from itertools import pairwise
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from kernproof import _native, operations, variants
from kernproof.host import ContractError, Host, Plugin

_WORKER_SOCKET = 3
_WORKER_CODE = """import json, sys
origin = json.loads(sys.argv[1])
sys.path[:] = origin["path"]
from kernproof.program import work
work(origin)
"""
_STARTED_IN = os.getcwd()

loading = False  # the user's code is being run for its declarations


class _Declared(BaseException):
    """Ends a file that is being loaded, where it calls main."""


def load_file(path: str, name: str, package: str | None = None) -> ModuleType:
    global loading
    loader = SourceFileLoader(name, path)
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    if package:
        module.__package__, module.__spec__ = package, None
    was_loading, loading = loading, True
    try:
        loader.exec_module(module)
    except _Declared:
        pass
    finally:
        loading = was_loading
    return module


def _declarations() -> Plugin:
    return operations.declared, variants.declared


def _outline() -> list[list[str]]:
    """The harness names operations and variants by position, so all processes must agree."""
    names = [[op.name] for op in operations.declared]
    return names + [[variant.op_name, variant.name] for variant in variants.declared]


def _load_plugins(paths: Sequence[str]) -> None:
    for path in paths:
        file = Path(path)
        if not file.is_file():
            raise ContractError(f"cannot read {path}")
        sys.path.insert(0, str(file.parent.resolve()))
        load_file(str(file.resolve()), f"kernproof_plugin_{file.stem}")


def _values_of(option: str, argv: Sequence[str]) -> list[str]:
    apart = [value for word, value in pairwise(argv) if word == option]
    return apart + [word.partition("=")[2] for word in argv if word.startswith(f"{option}=")]


def worker_command(**origin: Any) -> list[str]:
    origin = {"path": sys.path, "argv": sys.argv} | origin
    return [sys.executable, "-c", _WORKER_CODE, json.dumps(origin, default=str)]


def _run(argv: Sequence[str], script: dict[str, Any] | None) -> NoReturn:
    plugins = [path for path in _values_of("--plugin", argv) if path.endswith(".py")]
    try:
        _load_plugins(plugins)
    except ContractError as error:
        print(f"kernproof: {error}", file=sys.stderr)
        sys.exit(2)
    if script and argv and argv[0] in ("run", "check", "audit") and not _values_of("--op", argv):
        for name in dict.fromkeys(names[0] for names in _outline()):
            argv = [*argv, "--op", name]
    worker = worker_command(script=script, plugins=plugins, outline=_outline())
    shown = os.path.relpath(script["file"]) if script else ""
    sys.exit(Host(_declarations).run(argv, worker, shown))


def main(argv: Sequence[str] | None = None) -> NoReturn:
    """Runs the program with what this script has declared, and exits with its exit code.

    `run`, `check` and `audit` take the script's operations, unless --op says otherwise.
    """
    if loading:
        raise _Declared
    module = sys.modules["__main__"]
    file = getattr(module, "__file__", None)
    if not file or not Path(file).is_file():
        raise RuntimeError("kp.main() needs a script in a file, which its workers run again")
    script = {"file": os.path.abspath(file), "package": module.__package__, "in": _STARTED_IN}
    _run(sys.argv[1:] if argv is None else argv, script)


def command() -> NoReturn:
    """The `kernproof` command. It also takes --plugin FILE.py."""
    _run(sys.argv[1:], None)


def _load_in_worker(origin: dict[str, Any]) -> Plugin:
    if not _native.on_gpu():
        os.environ["TRITON_INTERPRET"] = "1"
    sys.argv = origin["argv"]
    if "pickle" in origin:
        plugin: Plugin = pickle.loads(Path(origin["pickle"]).read_bytes())
        return plugin
    if script := origin["script"]:
        folder = os.getcwd()
        os.chdir(script["in"])
        load_file(script["file"], "__main__", script["package"])
        os.chdir(folder)
    _load_plugins(origin["plugins"])
    if _outline() != origin["outline"]:
        raise ContractError("the Python code declared other variants when the worker ran it again")
    return _declarations()


def work(origin: dict[str, Any]) -> NoReturn:
    os.set_inheritable(_WORKER_SOCKET, False)
    sys.stdout = sys.stderr
    faulthandler.enable()
    code = Host(lambda: _load_in_worker(origin)).run(["--worker"], [])
    sys.stderr.flush()
    os._exit(code)  # PyTorch takes a second to shut down, and has nothing to save
