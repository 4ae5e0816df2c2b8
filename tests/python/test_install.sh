#!/usr/bin/env bash
# pip installs the package and the command from a checkout, a wheel and a git URL, each into a new
# environment. To be quick, they hold one family, unoptimised and for the CPU.
# shellcheck source=tests/python/support.sh
. "$(dirname "$0")/support.sh"

# Each build installs its back end from here, so that the index is asked only once.
"$PYTHON" -m pip download --quiet --dest index scikit-build-core ||
    skip "pip cannot download scikit-build-core"
export PIP_NO_INDEX=1 PIP_FIND_LINKS=$PWD/index PIP_NO_CACHE_DIR=1

mkdir checkout
(cd "$SOURCE" && tar c --exclude=./build --exclude=./.git .) | tar x -C checkout
git -C checkout init -q
git -C checkout add -A
git -C checkout -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm all

export CMAKE_ARGS='-DKP_CUDA=OFF -DKP_FAMILIES=tokens' SKBUILD_CMAKE_BUILD_TYPE=None
install() {
    "$PYTHON" -m venv --without-pip "$1"
    exits 0 "$PYTHON" -m pip --python "$1/bin/python" install "${@:2}"
}
install from_checkout ./checkout -Cbuild-dir="$PWD/tree"
exits 0 "$PYTHON" -m pip wheel ./checkout -Cbuild-dir="$PWD/tree" --wheel-dir wheels
install from_wheel wheels/kernproof-*-abi3-*.whl
install from_git "git+file://$PWD/checkout"
rm -rf checkout tree

for environment in from_checkout from_wheel from_git; do
    exits 0 "$environment/bin/kernproof" check --op tokens_encode --case small
    holds '.results | length > 0 and all(.verdict == "pass")'
    exits 0 "$environment/bin/kernproof" --version
    has stdout "kernproof $("$environment/bin/python" -c 'import importlib.metadata as m; print(m.version("kernproof"))') "
    package=$("$environment/bin/python" -c 'import kernproof; print(kernproof.__path__[0])')
    [[ $package == "$PWD/$environment"/* ]] || fail "$environment imports $package"
    [ -e "$package/py.typed" ] || fail "$environment has no type annotations"
    readelf -d "$package"/_native*.so >needed
    has needed libc.so
    lacks needed torch
    lacks needed libpython
done

# With the source gone, a .cu plugin compiles against the package's own headers.
exits 0 from_wheel/bin/kernproof new operation rows
exits 0 from_wheel/bin/kernproof check --plugin rows.cu --op rows --case small

# With PyTorch, a script runs.
"$PYTHON" -c 'import torch; print(torch.__path__[0] + "/..")' >"$package/../torch.pth"
cat >mine.py <<'END'
import kernproof as kp

twice = kp.operation("n -> n", name="twice", small="n=5")(lambda x: 2 * x)
kp.variant(twice, "mine")(lambda x: x + x)
kp.main()
END
exits 0 from_git/bin/python mine.py check
row mine '.verdict == "pass"'
