#!/usr/bin/env bash
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

BACKEND=emu
# shellcheck source=tests/cli/hidden_faults.sh
. "$SOURCE/tests/cli/hidden_faults.sh"

# A reference that is far slower than it claims gets a smaller sample, and says so.
OMP_NUM_THREADS=4 exits 0 lone --case large --set n=100 --set cost_ns=1 --set sleep_us=20000
row one_zero '.error.compared < .error.elements / 4'
has stderr "so its sample is cut to"
has stderr "elements of y, by the reference of lone_parabola"
