#!/usr/bin/env bash
# Every path that the release installed still resolves. Its variants, of which its starters were
# copies, compile against today's headers.
# shellcheck source=tests/release/support.sh
. "$(dirname "$0")/support.sh"

! sanitized || skip "it runs no code of this build"

(cd release && find include kernels variants -name '*.h' -o -name '*.cu') >paths
has paths include/kernproof/device.h
while read -r path; do
    [ -e "$SOURCE/$path" ] || [ -e "$BUILD/forwarding/$path" ] || fail "$path is gone: see cmake/forwarding.txt"
done <paths

families=$(sed -n 's/^KP_FAMILIES:STRING=//p' "$BUILD/CMakeCache.txt")
sources=()
for source in release/variants/*/*.cu; do
    [[ -z $families || ";$families;" == *";$(basename "$(dirname "$source")");"* ]] || continue
    sources+=("$source")
done

for source in "${sources[@]}"; do
    "${CXX:-c++}" -x c++ -std=c++17 -fsyntax-only -I"$SOURCE/include" -I"$SOURCE" -I"$BUILD/forwarding" \
        "$source" || fail "$source no longer compiles"
done

# The program finds the forwarding headers by itself.
for source in "${sources[@]}"; do
    moved=$(sed -n 's/^#include "\(.*\)"/\1/p' "$source" | while read -r path; do
        [ -e "$SOURCE/$path" ] || [ -e "$SOURCE/include/$path" ] || echo "$path"
    done)
    # A port with known defects was never a starter.
    if [ -z "$moved" ] || grep -qi defect "$source"; then continue; fi
    sed 's/\.name = "/&old_/' "$source" >starter.cu
    exits 0 kernproof list --plugin starter.cu
    has stdout old_
    exit 0
done
[ -z "$families" ] || skip "no starter of the families that are built includes a header that moved"
fail "no starter of the release includes a header that moved"
