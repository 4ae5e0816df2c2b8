#!/usr/bin/env bash
# The full audit tries every float, and the tokens are exact on all of them.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
needs_gpu

exits 0 kernproof audit --backend cuda --suite full --op tokens_encode --case small --variant vector
holds '[.results[] | select(.case == "bit_patterns")] | length > 0 and
       all(.verdict == "pass" and .audit.patterns == pow(2; 32) and .error.worst == 0)'
