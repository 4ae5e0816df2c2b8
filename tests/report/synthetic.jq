# Made-up results for the reports' tests. Nothing here was measured.

def noise: (. * 12.9898 | sin) * 43758.5453 | . - floor;

def time($us; $floor; $bytes):
  {median_us: $us, low_us: ($us * 0.996), high_us: ($us * 1.004), rounds_us: [range(5) | $us],
   samples_us: [range(20) | $us], floor_us: $floor, limit: "bandwidth", share: ($floor / $us),
   gb_s: ($bytes / $us / 1000), fits_l2: false, held: true, throttled: 0};

def row($op; $variant; $params; $slowness):
  ($params.n * $params.degree * (if $params.dtype == "f32" then 16 else 8 end)) as $bytes
  | ($bytes / 3.2e6) as $floor
  | ({f32: 6e-8, f16: 3e-4, bf16: 2e-3}[$params.dtype] * (1 + $params.degree / 8)) as $error
  | {op: $op, variant: $variant, case: "unit", params: $params, deterministic: true, verdict: "pass",
     error: {worst: (0.05 * $params.degree), max_abs: $error, rel_l2: $error, total_rel_l2: $error,
             compared: 65536, elements: $params.n, wrong: 0, sharpness: 1e-6, weak: false},
     time: time(3 + $floor * $slowness; $floor; $bytes)};

# 12 rows for each of the sizes.
def rows($op; $sizes):
  $sizes[] as $n | (4, 8) as $degree | ("f32", "f16", "bf16") as $dtype
  | {n: $n, degree: $degree, dtype: $dtype, layout: "aos"} as $params
  | row($op; "naive"; $params; 2 * $degree), row($op; "staged"; $params; 1.1);

def file($rows):
  {format: "kernproof-results", version: 1, complete: true,
   environment: {backend: "cuda", gpu: "Test GPU", sm: 90, l2_bytes: 52428800, compiler: "none",
                 utc: "2030-01-01T00:00:00Z", kernproof: "0.1.0", command: "kernproof run",
                 mode: "run", suite: "standard", seed: "1", wall_s: 1, plugins: [], notes: [],
                 limits: {read_gb_s: 3200, write_gb_s: 3100, copy_gb_s: 3000, launch_us: 3}},
   operations: ($rows | map(.op) | unique | map({key: ., value: {
     summary: "An operation that is made up.",
     params: {n: {role: "size", default: 4194304}, degree: {role: "option", default: 4},
              dtype: {role: "option", default: "f32"}, layout: {role: "option", default: "aos"}}}})
     | from_entries),
   results: $rows};

def failed:
  .verdict = "fail" | del(.time) | .reason = "3 elements are beyond their bound"
  | .error += {worst: 4100, total_rel_l2: 0.02, wrong: 3}
  | .failure = {tensor: "values", element: "values[3,7]", got: "0.25", "true": "0.28125",
                bound: 1e-7, pattern: "only the last 3 elements", smallest: "n=33",
                replay: "kernproof check --op alpha --variant broken --set n=33"};

# Two operations, with a failure, a skip, and a known defect that is faster than any pass.
def standard:
  {n: 4194304, degree: 4, dtype: "f32", layout: "aos"} as $params
  | file([rows("alpha"; [262144, 4194304]), rows("beta"; [4194304]),
          (row("alpha"; "broken"; $params; 1) | failed),
          (row("alpha"; "hasty"; $params; 1.01) | .verdict = "known_defect" | .defect = "drops_tail"
           | .reason = "it leaves out the last block" | .error += {worst: 900, total_rel_l2: 0.01}),
          (row("beta"; "wide"; $params; 1) | del(.time, .error) | .verdict = "skip"
           | .reason = "needs sm_100")]);

# The same rows, `factor` times as slow.
def slower($factor):
  if .time then .time = time(.time.median_us * $factor; .time.floor_us;
                             .time.gb_s * .time.median_us * 1000) else . end;

# A file as a GPU of twice the bandwidth would give it.
def on_other_gpu:
  .environment |= (.gpu = "Other GPU" | .limits |= map_values(2 * .))
  | .results |= map(if .time then .time.floor_us /= 2 | slower(0.5) else . end);

def at_commit($i):
  .environment += {commit: "c0ffee\($i)", utc: (1893456000 + 86400 * $i | todate)};

def audited:
  {f32: 0, f16: 1, bf16: 2}[.params.dtype] as $kind | .params.degree as $degree
  | .audit = {ulps: [range(16) | 1000 / (1 + pow(. - 3 + $kind; 4)) | floor],
              of_bound: [range(11) | if . < 4 + $kind then 4000 / (1 + . * .) | floor else 0 end],
              bias_ulps: 0.01, max_ulps: 6.5, overflows: (if $kind == 1 then 17 else 0 end),
              flushed: (if $kind == 1 then 2345 else 0 end),
              worst: {element: "values[1]", got: "0.5", "true": "0.5000001"},
              by_input: [(-1, 1) as $sign | range(-20; 12; 2)
                         | {input: ($sign * pow(2; .) * 0.999999), worst: (0.1 + 0.2 * $kind + noise / 9), ulps: 1}],
              map: {width: 32, height: 16, values: [range(512) | noise * (. % 32) / 240 * $degree]}};
