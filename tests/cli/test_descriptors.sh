#!/usr/bin/env bash
# What a plugin's descriptors may say: extents, baselines and known defects.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

for language in c c++; do
    shape() {
        printf '#include "kernproof/operation.h"\nkp_shape f(int n) { return KP_SHAPE(%s); }\n' "$1" >shape
        cc -x "$language" -fsyntax-only -Wall -Werror -I"$SOURCE/include" shape
    }
    exits 0 shape 'n, 2, 3, 4, 5, n + 1'
    exits 1 shape 'n, 2, 3, 4, 5, 6, 7'
    has stderr AT_MOST_SIX_EXTENTS
    exits 1 shape 'n, 2, 3, 4, 5, 6, n + 1, 8'
done

cat >excused.cu <<'END'
#include "kernels/tokens/tokens.h"
#include "kernproof/device.h"
static kp_status zeros(const kp_tokens_encode_args *args, const kp_context *context)
{
    return kp_zero(args->tokens, 2 * args->n, context);
}
static bool always(const kp_tokens_encode_args *) { return true; }
static const kp_defect defects[] = {KP_DEFECT("all", "it is always wrong", always), KP_END};
#ifdef DECLARED
KP_VARIANT(tokens_encode, .name = "vendor", .defects = defects, .launch = zeros, .baseline = true);
KP_VARIANT(tokens_encode, .name = "naive_bayes", .launch = zeros);
#else
KP_VARIANT(tokens_encode, .name = "naive_mine", .defects = defects, .launch = zeros);
#endif
END
RUN=(run --backend emu --plugin excused.cu --op tokens_encode)
exits 1 kernproof "${RUN[@]}"
row naive_mine '.verdict == "fail" and .baseline'
exits 1 kernproof "${RUN[@]}" --plugin-flags -DDECLARED
row vendor '.verdict == "fail" and .baseline'
row naive_bayes '.baseline == false'

# Speed-ups are over the row that says so, whatever the names.
jq '.environment.backend = "cuda" | .results |= map(.verdict = "pass" | del(.reason, .failure)
    | .time = {median_us: {vendor: 60, naive: 30, naive_bayes: 20, vector: 10}[.variant]})' \
    kernproof-out/results.json >timed.json
exits 0 kernproof report timed.json
has kernproof-out/report.html '6.00×'
