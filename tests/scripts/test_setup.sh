# scripts/run and scripts/test install what is missing by the means at hand, and nothing more.
# shellcheck shell=bash
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
# shellcheck source=tests/scripts/mock.sh
. "$SOURCE/tests/scripts/mock.sh"

# As root. The caller's folder, arguments and exit code pass through, and stdout holds nothing else.
new_machine 0
PROGRAM_EXIT=1 exits 1 script run --case 'two words' '' '*'
[ "$(cat stdout)" = "[$PWD][run][--case][two words][][*]" ] || fail "wrong output"
has stderr "missing: widget"
has "$CALLS" "--no-install-recommends widget"
has "$CALLS" "--no-install-recommends plotter"
lacks "$CALLS" tester
[ ! -e "$PROJECT/build/extra-built" ] || fail "a run built more than the program"

: >"$CALLS"
exits 0 script run
lacks "$CALLS" apt-get

exits 0 script test -DUNUSED=1 -R good
has stdout "0 tests failed out of 1"
has "$CALLS" "--no-install-recommends tester"
has "$PROJECT/build/CMakeCache.txt" UNUSED
[ -e "$PROJECT/build/extra-built" ] || fail "the tests were not built"
exits 8 script test
exits 8 script test -R nothing

# Through sudo. A run does without plots, and does not try for them again.
new_machine 1000
# shellcheck disable=SC2016
mock sudo '[ "$1" = -n ] || exec "$@"'
UNAVAILABLE=plotter exits 0 script run
has "$CALLS" "sudo env DEBIAN_FRONTEND=noninteractive apt-get"
has stderr "going on without plotter"
: >"$CALLS"
exits 0 script run
lacks "$CALLS" apt-get

# What a run cannot do without.
new_machine 0
UNAVAILABLE=widget exits 3 script run
has stderr "try again: widget"

: >"$CALLS"
KP_SETUP=none exits 3 script run
lacks "$CALLS" apt-get
KP_SETUP=never exits 2 script run

# Another system.
rm "$MOCKS/apt-get"
exits 3 script test
has stderr "try again: widget plotter tester"
[ ! -s stdout ] || fail "a message went to stdout"
