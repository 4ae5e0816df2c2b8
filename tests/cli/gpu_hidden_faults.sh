#!/usr/bin/env bash
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
needs_gpu
BACKEND=cuda
# shellcheck source=tests/cli/hidden_faults.sh
. "$SOURCE/tests/cli/hidden_faults.sh"
