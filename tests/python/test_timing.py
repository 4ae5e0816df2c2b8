"""On a GPU, the timer sees a callable's kernels and nothing else."""

from pathlib import Path

import pytest
import torch

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="it needs a GPU")


@pytest.fixture(scope="module")
def timed(python):
    script = Path(__file__).parent / "scripts/timed.py"
    return python(script, "run", "--case", "small", "--set", "n=2^24")


@pytest.mark.parametrize("name", ["writes", "allocates", "returns"])
def test_a_callable_runs_the_same_kernels_as_the_c_variant(timed, name):
    (ours,), (theirs,) = timed.rows(name), timed.rows("vector")
    assert ours["verdict"] == "pass"
    assert ours["time"]["held"]
    assert ours["time"]["kernels"] == theirs["time"]["kernels"]


def test_work_on_another_stream_fails(timed):
    assert timed.verdicts("on_a_side_stream") == {"fail"}
