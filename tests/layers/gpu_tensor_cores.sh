#!/usr/bin/env bash
# cuBLAS and wmma pass under their true declarations, within the tensor cores' roofline, and fail
# under stricter ones.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
needs_gpu

EXAMPLE=(--plugin "$SOURCE/examples/tensor_cores/matmul.cu" --plugin-flags -lcublas --op matmul)
exits 0 kernproof check "${EXAMPLE[@]}" --variant 'cublas*,wmma' --case small,oblong,deep,fills
exits 0 kernproof run "${EXAMPLE[@]}" --variant 'cublas*,wmma'
holds '[.results[].time.share | values] | length >= 5 and max < 1.05'
exits 1 kernproof run "${EXAMPLE[@]}" --variant 'cublas_*,wmma' --plugin-flags -DSTRICTER
holds '[.results[] | select(.verdict != "skip")] | length >= 2 and all(.verdict == "fail")'
