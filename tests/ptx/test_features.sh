#!/usr/bin/env bash
# Plain CUDA runs as it is written, and what cannot is skipped by name: see features.cu.
# shellcheck source=tests/ptx/support.sh
. "$(dirname "$0")/support.sh"

scenarios 0 features.cu --backend ptx
holds '[.results[] | select(.variant | startswith("lacks_") | not)] | length > 8 and all(.verdict == "pass")'
has stderr "printed 5  1.50 text 1099511627776 0xff%"

skipped() { row "$1" ".verdict == \"skip\" and (.reason | test(\"$2\"))"; }
line_of() { grep -n "// $1" "$SOURCE/tests/ptx/features.cu" | cut -d: -f1; }
skipped lacks_texture "uses tex.1d.* at features.cu:$(line_of lacks_texture),"
skipped lacks_tma "uses cp.async.bulk.tensor.* at features.cu:[0-9]"
skipped lacks_library "calls cublasCreate_v2 of cuBLAS at features.cu:$(line_of lacks_library),"
skipped lacks_time "too large"
