#!/usr/bin/env bash
# The library on a GPU: from several threads, on the caller's streams, and in CUDA graphs.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
needs_gpu

exits 0 library_on_gpu
cat stdout
