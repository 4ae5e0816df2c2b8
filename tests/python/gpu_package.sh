#!/usr/bin/env bash
# The package's own tests, on a GPU.
# shellcheck source=tests/python/support.sh
. "$(dirname "$0")/support.sh"

needs_gpu
PYTHONPATH=$BUILD/python "$PYTHON" -m pytest -rs --basetemp pytest "$SOURCE/tests/python"
