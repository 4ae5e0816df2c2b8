"""How the traced bounds and torch.testing.assert_close each judge the kernels of kernels.py.

assert_close compares with the reference in float64, rounded to the kernel's dtype. It gets the same
cases, with inputs of its own from the same distributions. A kernel must pass all its cases.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import kernels
import torch

from kernproof import dtypes, operations, tracing, variants

TOLERANCES = {"assert_close": {}, "at 1e-2": {"rtol": 1e-2, "atol": 1e-2}}
TOLERANCES["at 1e-4"] = {"rtol": 1e-4, "atol": 1e-4}


def harness_rows():
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, kernels.__file__, "check", "--case", "small", "--output", folder]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        if run.returncode > 1:
            sys.exit(run.stderr)
        rows = json.loads(Path(folder, "results.json").read_text())["results"]
    for row in rows:
        if "error" not in row:
            sys.exit(f"{row['op']}/{row['variant']} was not judged by its values: {row['reason']}")
    return rows


def draw(spec, params):
    given = spec.distribution
    first, second = (operations.evaluate(x, params) for x in (given.first, given.second))
    values = torch.empty(spec.shape(params))
    values = values.uniform_(first, second) if given.uniform else values.normal_(first, second)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    return values.to(device, dtypes.torch_dtype(spec.dtype_under(params)))


def judges_that_fail(variant, params):
    torch.manual_seed(0)
    inputs = [draw(spec, params) for spec in variant.op.tensors if not spec.output]
    keywords = {name: dtypes.with_torch_dtypes(params)[name] for name in variant.op.keywords}
    (true,) = tracing.trace(variant.op.reference, inputs, keywords)
    got = variant.function(*inputs)
    for judge, tolerances in TOLERANCES.items():
        try:
            torch.testing.assert_close(got, true.value.to(got.dtype), **tolerances)
        except AssertionError:
            yield judge


def main():
    rows = harness_rows()
    judges = ["kernproof", *TOLERANCES]
    labels, agreed = Counter(), Counter()
    for variant in variants.declared:
        own = [
            row for row in rows if (row["op"], row["variant"]) == (variant.op_name, variant.name)
        ]
        failed = {judge for row in own for judge in judges_that_fail(variant, row["params"])}
        failed |= {"kernproof" for row in own if row["verdict"] != "pass"}
        label = variant.name.partition("_")[0]
        mistaken = [judge for judge in judges if (judge in failed) == (label == "right")]
        labels[label] += 1
        agreed.update((judge, label) for judge in judges if judge not in mistaken)
        worst = max(row["error"]["worst"] for row in own)
        name = f"{variant.op_name}/{variant.name}"
        print(f"{name:38} {worst:9.3g} of the bound  {'misjudged by: ' * bool(mistaken)}", end="")
        print(", ".join(mistaken))
    for judge in judges:
        print(f"{judge:12}  passes {agreed[judge, 'right']} of {labels['right']} right,", end=" ")
        print(f"fails {agreed[judge, 'wrong']} of {labels['wrong']} wrong")


if __name__ == "__main__":
    main()
