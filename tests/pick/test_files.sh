#!/usr/bin/env bash
# What `pick` writes fits its schema, compiles alone, and is what the library then follows.
# shellcheck source=tests/pick/support.sh
. "$(dirname "$0")/support.sh"

gpu=$'A "GPU" \\ */ ??/ \n\e[31m é'
rows '(row("vector"; 100; 1) | .knobs = {block: 512, groups: 4}),
      (row("vector"; 10000; 2) | .knobs = {block: 128, groups: 1}), row("naive"; 10000; 4),
      (row("half"; 100; 1) | .params.dtype = "f16"),
      (row("wrong"; 100; 1) | .params.dtype = "f64" | .verdict = "fail")' rows.json "$gpu"
rows 'row("other"; 100; 1)' other.json Another
picks "half vector vector other" other.json
lacks stdout $'\e'

validate() { perl "$SOURCE/tests/report/validate.pl" "$SOURCE/results/picks.schema.json" "$@"; }
exits 0 validate picks.json
jq '.picks[0].range.from = "0"' picks.json >broken.json
exits 1 validate broken.json

exits 0 kernproof pick rows.json other.json -o picks.h
cat >alone.c <<'END'
#include "picks.h"
#include <stdio.h>
static void show(const char *gpu, const char *settings, int64_t n)
{
    const kp_pick *pick = kp_find_pick(gpu, "tokens_encode", settings, n);
    printf("%s:%ld ", pick ? pick->variant : "none", pick ? kp_pick_knob(pick, "block", -1) : 0);
}
int main(int argc, char **argv)
{
    show(argv[argc - 1], "dtype=f32", 1000);
    show(argv[argc - 1], "dtype=f32", 1001);
    show("Another", "dtype=f32", 5);
    show("Another", "dtype=f16 n=100", 5);
    show("Another", "dtype=f3", 5);
    return strcmp(kp_picks[0].gpu, argv[argc - 1]) != 0;
}
END
for compiler in 'cc -std=c99' 'c++ -x c++ -std=c++11'; do
    # shellcheck disable=SC2086
    exits 0 $compiler -Wall -Wextra -Werror -pedantic alone.c -o alone
    exits 0 ./alone "$gpu"
    has stdout "vector:512 vector:128 other:-1 half:-1 none:0"
done

cat >linked.c <<'END'
#include "picks.h"
#include <kernproof/library.h>
#include <stdio.h>
int main(int argc, char **argv)
{
    if (argc > 1 ? kp_load_picks(argv[1], NULL, 0) : kp_use_picks(kp_picks, KP_PICK_COUNT))
        return 1;
    for (kp_tokens_encode_args args = {.n = 1000}; args.n < 1002; args.n++) {
        kp_choice choice;
        if (kp_tokens_encode_choice(&args, &(kp_call){.emulate = true}, &choice))
            return 1;
        printf("%d,%d ", choice.knob_values[0], choice.knob_values[1]);
    }
}
END
flags=(-I"$SOURCE" -I"$SOURCE/include" -I"$BUILD/library/include" -L"$BUILD/library")
! grep -q '^KP_SANITIZE:BOOL=ON' "$BUILD/CMakeCache.txt" || flags+=('-fsanitize=address,undefined')
exits 0 cc "${flags[@]}" linked.c -lkernproof_picks -lkernproof -Wl,-rpath,"$BUILD/library" -o linked
rows '(row("vector"; 100; 1) | .knobs = {block: 512, groups: 4}),
      (row("vector"; 10000; 2) | .knobs = {block: 128, groups: 1})'
picks "vector vector"
exits 0 ./linked picks.json
has stdout "512,4 128,1"
exits 0 ./linked
has stdout "512,4 128,1"

# Picks as an editor or a Windows shell saves them.
{ printf '\357\273\277' && jq -S . picks.json | sed 's/$/\r/' && printf '\r\n\n'; } >marked.json
iconv -f UTF-8 -t UTF-16LE marked.json >wide.json
for file in marked.json wide.json; do
    exits 0 ./linked $file
    has stdout "512,4 128,1"
done
