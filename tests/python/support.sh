# Sourced by the Python package's tests: PYTHON is the interpreter that the build was made for.
# shellcheck shell=bash disable=SC2034
# shellcheck source=tests/support/cli.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/cli.sh"

grep -qs '^KP_PYTHON:BOOL=ON' "$BUILD/CMakeCache.txt" ||
    skip "KP_PYTHON is off: scripts/test turns it on where python3 has PyTorch and pytest"
PYTHON=$(cat "$BUILD/python/interpreter")
# Each worker imports PyTorch, which takes five times as long without its bytecode.
unset PYTHONDONTWRITEBYTECODE
export PYTHONPYCACHEPREFIX=$BUILD/python/cache
