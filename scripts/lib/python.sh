# Sourced after setup.sh: the interpreter for the optional Python package.
# shellcheck shell=bash

PYTHON_ENVIRONMENT=$SOURCE/build/venv
# The environment that require_python has made, if it has, comes first.
[ ! -e "$PYTHON_ENVIRONMENT/ready" ] || PATH=$PYTHON_ENVIRONMENT/bin:$PATH

# python_has MODULE...
python_has() {
    python3 -c 'import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))' \
        "$@" 2>/dev/null
}

# Leaves a python3 on the PATH that has all of tests/python/requirements.txt. PyPI's PyTorch takes 5 GB.
require_python() {
    require python
    ! python_has torch numpy pytest ruff mypy || return 0
    [ "${KP_SETUP:-}" != none ] || give_up "pip install -r tests/python/requirements.txt, and try again"
    say "installing tests/python/requirements.txt under build/venv"
    {
        python3 -m venv "$PYTHON_ENVIRONMENT" &&
            "$PYTHON_ENVIRONMENT/bin/pip" install --quiet --no-compile --no-cache-dir \
                --requirement "$SOURCE/tests/python/requirements.txt"
    } >&2 || give_up "cannot install tests/python/requirements.txt"
    touch "$PYTHON_ENVIRONMENT/ready"
    PATH=$PYTHON_ENVIRONMENT/bin:$PATH
}
