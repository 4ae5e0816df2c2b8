"""The extension module. Addresses are ints, and tensors are DLPack capsules."""

from collections.abc import Callable, Sequence
from typing import Any

version: str

def main(
    argv: list[bytes],
    worker: list[bytes],
    prefix: bytes,
    script: bytes,
    load: int,
    collect: int,
    reference_failure: int,
    many_rows_refusal: int,
    /,
) -> int:
    """Runs the program, with the hooks of harness/support/host.h, and returns its exit code."""

def describe(op: str, /) -> str:
    """The operation as `kernproof list --json` gives it, and whether each parameter is whole."""

def register(descriptors: str, /) -> None:
    """Adds operations and variants, once in a process."""

def lay_out(
    args: int,
    tensor: int,
    rank: int,
    extents: Sequence[int],
    distribution: tuple[bool, float, float],
    whole: bool,
    /,
) -> None:
    """Stores one tensor's shape, padded to six extents, and how it is generated."""

def prepared(op: str, args: int, matmul: float, /) -> None:
    """Ends a `prepare` that has laid out each tensor."""

def serial(args: int, /) -> int:
    """Tells apart the sets of inputs of operations that are written in Python."""

def params(op: str, args: int, /) -> dict[str, Any]: ...
def tensors(op: str, args: int, gpu: int, /) -> list[tuple[Any, bool]]:
    """Each tensor, or None, and whether it is an output that is also read. -1 is the CPU."""

def context(context: int, knob_count: int, /) -> tuple[int, list[int]]:
    """The stream and the knobs."""

def indices(indices: int, count: int, /) -> Any:
    """Those that a reference is asked for."""

def answer(truths: int, rows: Any, integers: Any, /) -> None:
    """From rows of value, scale, drift, slack, narrow scale and narrow drift; and int64 or None."""

def on_gpu() -> bool:
    """Whether this process has opened a back end on a GPU."""

def sums(left: Any, left_scale: Any, right: Any, right_scale: Any, totals: Any, /) -> None:
    """For the sums over k of left [b,m,k] times right [b,n,k], fills totals [b,m,n,4].

    Those are drift, slack, narrow scale and narrow drift. A scale of None is zero. Without `right`,
    n is 1. All are contiguous float64 tensors on the CPU.
    """

def plan(op: str, settings: str, /) -> tuple[object, list[tuple[str, str, tuple[int, ...]]]]:
    """A kp_dl_plan, and each tensor's name, dtype and shape."""

def choose(plan: object, emulate: bool, deterministic: bool, /) -> tuple[str, int]:
    """The variant, and its bytes of workspace."""

def launch(
    plan: object,
    stream: int | None,
    deterministic: bool,
    workspace: Any,
    to_dlpack: Callable[[Any], Any],
    tensors: list[Any],
    /,
) -> None:
    """Without a stream, it runs on the CPU. A tensor that is absent is None."""

def load_picks(path: bytes, /) -> None: ...
