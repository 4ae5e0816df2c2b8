#!/usr/bin/env bash
# The package's own tests, on the CPU.
# shellcheck source=tests/python/support.sh
. "$(dirname "$0")/support.sh"

CUDA_VISIBLE_DEVICES='' OMP_NUM_THREADS=1 PYTHONPATH=$BUILD/python \
    "$PYTHON" -m pytest -rs --basetemp pytest "$SOURCE/tests/python"
