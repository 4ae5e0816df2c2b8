#!/usr/bin/env bash
# What an audit finds in kernels whose errors are known.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

exits 1 kernproof audit --backend emu --plugin "$PLUGINS/wrong_values.so" --op dot --variant honest,truncated,one_off --set dtype=f32,f16,bf16
has stdout "What each dtype costs"
short() { holds ".results[] | select(.variant == \"$1\" and .params.dtype == \"bf16\").audit | $2"; }
short honest '(.ulps | add) == 1000 and .ulps[1] > 990 and (.bias_ulps | fabs) < 0.05 and .of_bound[10] == 0 and .spread == 0'
short truncated '.bias_ulps < -0.45 and .bias_ulps > -0.55 and .ulps[2] > 400 and .of_bound[10] > 400'
holds '[.results[] | select(.variant == "honest").error.total_rel_l2] | .[0] < 1e-6 and .[1] > 1e-4 and .[2] > 5 * .[1]'
holds '.results[] | select(.variant == "one_off" and .params.dtype == "f32").audit.worst |
    .element == "y[333]" and (.input | startswith("x = "))'

exits 0 kernproof audit --backend emu --plugin "$PLUGINS/wrong_launches.so" --op dot --variant wavers_openly
row wavers_openly '.audit.spread > 0'

# Every input of a one-argument operation, and what f16 does to the results.
exits 1 kernproof audit --backend emu --plugin "$PLUGINS/squares.so" --op square
swept() { holds ".results[] | select(.case == \"bit_patterns\" and .variant == \"$1\") | $2"; }
has stdout "square/right: pass"
has stdout "(no dtype)"
# From 256 up, 8 binades of each sign overflow; under 2^-12.5, squares round to zero.
swept right '.verdict == "pass" and .audit.patterns == 65536 and .audit.overflows == 2 * 8 * 1024'
swept right '.audit.flushed == 2 * (2 * 1024 + 424) and .error.compared == 65536'
swept one_input '.verdict == "fail" and .error.wrong == 1 and .audit.worst.input == "x = -37.03125"'
swept one_input '[.audit.by_input[] | select(.worst > 1).input] == [-32]'
holds '.results[] | select(.case == "small" and .variant == "one_input").verdict == "pass"'

# A sweep needs a size, and stays within its range.
sed 's/KP_MAX_COUNT/5000/' "$SOURCE/tests/plugins/squares.cu" >few.cu
exits 0 kernproof audit --backend emu --plugin few.cu --op square
holds 'all(.results[]; .case == "small")'
sed 's/KP_SIZE/KP_INTEGER/' few.cu >sizeless.cu
refused "needs a KP_SIZE to sweep" list --plugin sizeless.cu

exits 0 kernproof audit --backend emu --op tokens_decode
swept vector '.error.compared == 65536 and .error.worst == 0'

# A check that zeros would pass says so.
exits 0 kernproof run --backend emu --plugin "$PLUGINS/squares.so" --op vague
row zeros '.error.weak and .error.sharpness > 1'
has stdout "(weak check)"
