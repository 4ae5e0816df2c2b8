# Synthetic results files, for the gate's shell tests.
# shellcheck shell=bash

# synthetic FILE [FILTER]: three passing rows of 100 us, changed by a jq filter. In the filter,
# `first(F)` changes the first row, and `rounds([...])` sets a row's times.
synthetic() {
    jq -n 'def first(f): .results[0] |= f;
        def rounds(r): .time = {rounds_us: r, median_us: (r | sort | .[length / 2 | floor])};
        def flat(t): rounds([t, t, t, t, t]);
        def row(v; n): {op: "sum", variant: v, case: "big", params: {n: n, dtype: "f32"},
            deterministic: true, verdict: "pass",
            error: {worst: 0.1, rel_l2: 6e-8, total_rel_l2: 6e-8, compared: 65536}} | flat(100);
        {format: "kernproof-results", version: 1, complete: true,
         environment: {backend: "cuda", gpu: "H100", driver: "580.1", compiler: "nvcc 13.0",
                       power_limit_w: 700, seed: "1", l2_bytes: 52428800},
         operations: {sum: {params: {n: {default: 1}, dtype: {default: "f32"}}}},
         results: [row("warp"; 1000), row("naive"; 1000), row("warp"; 2000)]} | '"${2:-.}" >"$1"
}
