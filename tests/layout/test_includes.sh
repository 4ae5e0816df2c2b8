#!/usr/bin/env bash
# Each folder includes only what its job allows.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

# only FOLDER PATTERN: every project header that the folder includes matches the pattern.
only() {
    grep -rnE '^\s*#\s*include "' "$SOURCE/$1" >includes || fail "$1 includes nothing"
    if grep -vE "include \"($2)" includes; then fail "$1 may include only $2"; fi
}
only include 'kernproof/'
only harness 'kernproof/|harness/'
only harness/support 'kernproof/|harness/support/'
only harness/results 'harness/(results|support)/'
# What reads a results file knows nothing of how it was made.
for folder in report export pick; do
    only harness/$folder 'kernproof/harness/(format|summary|plot)/||harness/(report|export|pick|compare|results|support)/'
done
only library 'kernproof/|library/|harness/'
only kernels 'kernproof/|kernels/'
only variants 'kernproof/|kernels/|variants/'
only reference 'kernproof/|kernels/|reference/'

# A reference shares no code with the variants that it judges: it sees argument structs alone.
grep -rhoE 'kernels/[a-z_]+/[a-z0-9_]+\.(h|cuh)' "$SOURCE/reference" | sort -u >headers
while read -r header; do
    if grep -E '__device__|kernproof/device' "$SOURCE/$header"; then fail "a reference includes $header"; fi
done <headers
if grep -rn 'kernproof/device' "$SOURCE/reference"; then fail "a reference includes device code"; fi
