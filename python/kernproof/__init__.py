"""Check and time Triton and PyTorch kernels with kernproof's harness. See docs/python.md."""

from kernproof._native import version as __version__
from kernproof.checking import CheckError, check
from kernproof.operations import Operation, may_round, normal, operation, uniform
from kernproof.program import main
from kernproof.variants import variant

__all__ = [
    "CheckError",
    "Operation",
    "__version__",
    "check",
    "main",
    "may_round",
    "normal",
    "operation",
    "uniform",
    "variant",
]
