#!/usr/bin/env bash
# A driver that is too old for the runtime is named, and is not taken for a machine without a GPU.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

kernproof --version | grep -q nvcc || skip "built without the CUDA Toolkit"
cat >driver.c <<'END'
int cuInit(unsigned flags) { return (int)flags; }
int cuDriverGetVersion(int *version) { *version = 10020; return 0; }
END
cc -shared -fPIC driver.c -o libcuda.so.1
export LD_LIBRARY_PATH=$SCRATCH${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

for backend in auto cuda; do
    exits 3 kernproof run --backend "$backend" --op tokens_encode
    has stderr "the driver supports CUDA 10.2"
    has stderr "update the driver"
    [ ! -e kernproof-out ] || fail "a refused run left its folder"
done
exits 0 kernproof run --backend emu --op tokens_encode
