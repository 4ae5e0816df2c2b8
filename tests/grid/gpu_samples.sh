#!/usr/bin/env bash
# CP2K's twelve sample tasks, on cuda.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
# shellcheck source=tests/grid/samples.sh
. "$SOURCE/tests/grid/samples.sh"

needs_gpu
check_samples "$SAMPLES" cuda
