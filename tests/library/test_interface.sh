#!/usr/bin/env bash
# The header is C99 and C++. The library exports only kp_ symbols, and needs no cJSON.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

flags=(-fsyntax-only -Wall -Wextra -Werror -pedantic
    -I"$SOURCE" -I"$SOURCE/include" -I"$BUILD/library/include")
for headers in 'kernproof/library.h library/picks.h' 'library/picks.h kernproof/dlpack.h'; do
    # shellcheck disable=SC2086
    printf '#include "%s"\n' $headers >caller
    exits 0 cc -x c -std=c99 "${flags[@]}" caller
    exits 0 c++ -x c++ -std=c++11 "${flags[@]}" caller
done
# A kernel's own file may call the library too.
printf '#include "kernproof/%s.h"\n' device operation reference library >kernel
exits 0 c++ -x c++ -std=c++17 "${flags[@]:5}" -fsyntax-only kernel

nm -D --defined-only --format=just-symbols "$BUILD"/library/libkernproof{,_picks}.so >exported
has exported kp_library_launch
has exported kp_dl_launch
has exported kp_load_picks
lacks exported kp_plugin_entry_point
exits 1 grep -v -e '^kp_' -e '^$' -e ':$' exported

readelf -d "$BUILD/library/libkernproof.so" >needed
has needed libc.so
lacks needed cjson
lacks needed libcuda
