"""A callable is a variant: it meets the guards, and its faults cost only its own rows."""

import shlex
from pathlib import Path

import pytest
import torch

import kernproof as kp

PLANTED = Path(__file__).parent / "scripts/planted.py"


@pytest.fixture(scope="module")
def checked(python):
    pytest.importorskip("triton")
    return python(PLANTED, "check", "--case", "small")


@pytest.mark.parametrize("name", ["writes", "allocates", "returns", "keeps_its_buffer", "built_in"])
def test_right_callables_pass(checked, name):
    assert checked.verdicts(name) == {"pass"}


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("wrong_gain", "are wrong"),
        ("wrong_skips_a_row", "never written"),
        ("wrong_overruns", "writes past the end of out"),
        ("wrong_overruns_its_own", "writes past the end of out"),
        ("wrong_changes_its_input", "changes its input x"),
        ("wrong_remembers", "right only on its first launch"),
        ("wrong_dtype", "returned out with the dtype torch.float64"),
        ("wrong_returns_nothing", "returned 0 tensors"),
        ("wrong_raises", "raised KeyError at planted.py:"),
    ],
)
def test_wrong_callables_fail(checked, name, reason):
    assert checked.code == 1
    for row in checked.rows(name):
        assert row["verdict"] == "fail"
        assert reason in row["reason"]


def test_an_exception_shows_its_traceback_once_in_a_worker(checked):
    assert 1 <= checked.stderr.count('raise KeyError("no such tile")') < 3
    assert "launching.py" not in checked.stderr.partition("scale/wrong_raises")[2].split("Key")[0]


def test_a_crash_costs_one_row_and_shows_where(checked):
    assert sorted(row["verdict"] for row in checked.rows("wrong_crashes")) == [
        "crash",
        "skip",
        "skip",
    ]
    assert "in wrong_crashes" in checked.stderr


def test_declarations_reach_the_rows(checked):
    assert [row.get("reason") for row in checked.rows("choosy")] == [None, "f32 only", "f32 only"]
    assert checked.verdicts("roughly") == {"approximate"}
    assert checked.rows("writes")[0]["knobs"] == {"block": 256}
    assert checked.rows("writes")[0]["deterministic"]
    assert checked.rows("returns")[0]["baseline"]


def test_a_script_takes_its_own_operations_and_is_recorded(checked):
    results = checked.results
    assert set(results["operations"]) == {"scale", "tokens_decode"}
    assert [plugin["name"] for plugin in results["environment"]["plugins"]] == ["planted.py"]
    assert checked.stdout.count("the script's own output") == 1


def test_a_failure_can_be_replayed(checked, python):
    replays = [line for line in checked.stdout.splitlines() if "replay: python " in line]
    words = shlex.split(replays[0])[2:]
    again = python(*words, "--output", "again", folder=checked.folder)
    assert again.code == 1
    assert "1 fail" in again.stdout


def test_the_command_takes_a_python_plugin_and_gates_it(checked, python):
    chosen = ["--op", "scale", "--case", "small", "--variant", "writes", "--knob", "block=64"]
    run = python("-m", "kernproof", "check", "--plugin", PLANTED, *chosen)
    assert run.code == 0, run.stderr
    assert run.rows("writes")[0]["knobs"] == {"block": 64}
    results = checked.folder / "kernproof-out/results.json"
    compared = python(
        "-m", "kernproof", "compare", run.folder / "kernproof-out/results.json", results
    )
    assert compared.code == 1, compared.stderr


def test_a_worker_that_sees_other_variants_is_refused(python, tmp_path):
    script = tmp_path / "unsteady.py"
    script.write_text(
        "import os, kernproof as kp\n"
        "kp.variant('tokens_decode', f'v{os.getpid()}')(lambda tokens: tokens)\n"
        "kp.main()\n"
    )
    run = python(script, "check")
    assert run.code == 2
    assert "declared other variants" in run.stderr


@pytest.mark.parametrize(
    ("op", "function", "options", "message"),
    [
        ("tokens_encod", lambda x: x, {}, "did you mean tokens_encode"),
        ("tokens_encode", lambda x, y, z: x, {}, r"or take \(values, tokens\)"),
        ("tokens_encode", lambda x: x, {"knobs": {"block": [1]}}, "no argument of that name"),
        ("tokens_encode", lambda x, block: x, {"knobs": {"block": [0]}}, "positive integers"),
        ("tokens_encode", lambda x: x, {"accumulates_in": "bf16"}, "none of f32, f16"),
    ],
)
def test_a_bad_variant_is_refused_where_it_is_declared(op, function, options, message):
    with pytest.raises(ValueError, match=message):
        kp.variant(op, **options)(function)


@pytest.mark.parametrize(
    ("signature", "options", "message"),
    [
        ("n, n", {"small": "n=1"}, "not of the form"),
        ("n, n -> n", {"small": "n=1"}, "has 2 inputs, and it takes 1"),
        ("n -> n", {"large": "n=1"}, "needs a small case"),
        ("n d -> n", {"small": "n=1"}, "small leaves out d"),
        ("f17[n] -> n", {"small": "n=1"}, 'the type "f17"'),
        ("i64[n] -> n", {"small": "n=1"}, "holds integers"),
        ("n -> n.real", {"small": "n=1"}, "no name, number or arithmetic"),
        ("n -> n", {"small": "n=1", "inputs": {"z": kp.normal()}}, "names z"),
        ("n -> n", {"small": "n=1", "inputs": {"x": kp.uniform(0, "m")}}, "uses m"),
    ],
)
def test_a_bad_operation_is_refused_where_it_is_declared(signature, options, message):
    with pytest.raises(ValueError, match=message):
        kp.operation(signature, **options)(lambda x: x)


def test_declaring_leaves_functions_callable():
    double = kp.operation("n -> n", small="n=1")(lambda x: kp.may_round(2 * x, torch.float16))
    assert double(torch.tensor([0.1])).item() == torch.tensor(0.2).item()


@pytest.mark.parametrize(("alias", "name"), [("double", "f64"), ("fp8", "e4m3"), ("E5M2", "e5m2")])
def test_a_case_may_name_a_rare_type_by_an_alias(alias, name):
    op = kp.operation("n -> n", small=f"n=1 dtype={alias}")(lambda x: x)
    assert [p["choices"] for p in op.params if p["name"] == "dtype"] == [f"f32 f16 bf16 {name}"]
