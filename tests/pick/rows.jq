# Made-up results for `pick`.

# A passing row, whose interval is 1% to either side.
def row($variant; $n; $us):
    {op: "tokens_encode", variant: $variant, case: "sizes", deterministic: true, verdict: "pass",
     params: {n: $n, dtype: "f32", fill: "ordinary"}, error: {total_rel_l2: 1e-7},
     time: {median_us: $us, low_us: (0.99 * $us), high_us: (1.01 * $us)}};

def results($gpu):
    {format: "kernproof-results", version: 1, complete: true,
     environment: {backend: "cuda", gpu: $gpu, sm: 90, multiprocessors: 132},
     operations: {tokens_encode: {params: {n: {role: "size", default: 1},
                                           dtype: {role: "option", default: "f32"},
                                           fill: {role: "generator", default: "ordinary"}}}},
     results: .};
