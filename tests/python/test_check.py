"""kp.check, as a user's tests call it."""

import threading

import pytest
import torch
import torch.nn.functional as F

import kernproof as kp


@kp.operation("n d -> n", small="n=7 d=300 dtype=f32,bf16")
def row_norm(x):
    return x.norm(dim=-1)


def widened(x):
    return x.float().square().sum(-1).sqrt().to(x.dtype)


@kp.variant(row_norm)
def declared(x):
    return widened(x)


@kp.operation(
    "n v, i64[n] -> f32[], n v",
    inputs={"target": kp.uniform(0, "v")},
    outputs=("loss", "grad"),
    small="n=9 v=50 dtype=f32,f16",
)
def cross_entropy(logits, target):
    loss = F.cross_entropy(logits.requires_grad_(), target)
    return loss, *torch.autograd.grad(loss, logits)


def test_a_pass_returns_the_rows():
    rows = kp.check(declared, case="small", d=[1, 33], dtype=torch.bfloat16, seed=5)
    assert [(row["params"]["d"], row["params"]["dtype"], row["verdict"]) for row in rows] == [
        (1, "bf16", "pass"),
        (33, "bf16", "pass"),
    ]


def test_a_failure_raises_with_the_diagnosis():
    dropped = 1

    def drops_a_term(x):
        return widened(x[:, dropped:])

    with pytest.raises(kp.CheckError) as failure:
        kp.check(
            row_norm,
            drops_a_term,
            lambda x: widened(x),
            lambda x: x.nothing,
            dtype="f32",
            case="small",
        )
    assert isinstance(failure.value, AssertionError)
    assert "7 of 7 elements of out are wrong" in str(failure.value)
    assert "the true value is" in str(failure.value)
    assert "x.nothing" in str(failure.value)
    assert {row["variant"]: row["verdict"] for row in failure.value.rows} == {
        "drops_a_term": "fail",
        "lambda_1": "pass",
        "lambda_2": "fail",
    }


def test_integer_inputs_several_outputs_and_a_backward_pass():
    def fused(logits, target, loss, grad):
        logs = logits.float().log_softmax(-1)
        loss.copy_(-logs.gather(1, target[:, None]).mean())
        grad.copy_((logs.exp() - F.one_hot(target, logs.shape[1])) / len(logs))

    assert {row["verdict"] for row in kp.check(cross_entropy, fused)} == {"pass"}


@kp.operation(
    "m k, k n -> out_dtype[m n]",
    matmul="m*n*k",
    small="m=8 k=2048 n=24 dtype=f32 out_dtype=f32,f16",
)
def product(a, b):
    return a @ b


def test_a_declared_precision_admits_its_roundings_and_no_more():
    def in_bf16(a, b, out, k):
        out.copy_(a.bfloat16()[:, :k].float() @ b.bfloat16()[:k].float())

    kp.variant(product, "declared", computes_in=torch.bfloat16)(in_bf16)
    kp.variant(product, "undeclared")(in_bf16)
    kp.variant(product, "too_fine", computes_in="f16")(
        lambda a, b, out: in_bf16(a, 1.03 * b, out, 2048)
    )
    kp.variant(product, "short", computes_in="bf16")(lambda a, b, out: in_bf16(a, b, out, 1984))
    with pytest.raises(kp.CheckError) as failure:
        kp.check(product, case="small")
    rows = failure.value.rows
    assert len(rows) == 8
    for row in rows:
        assert row["verdict"] == ("pass" if row["variant"] == "declared" else "fail")
        assert row.get("computes_in") == {"undeclared": None, "too_fine": "f16"}.get(
            row["variant"], "bf16"
        )


def test_8_bit_types():
    @kp.operation(
        "n, i8[n], bool[n] -> e4m3[n], i16[n]",
        inputs={"steps": kp.uniform(-128, 128), "keep": kp.uniform(0, 2)},
        small="n=99 dtype=e5m2,f32",
    )
    def scaled(x, steps, keep):
        return x * steps * keep / 2, steps.short() * 200

    def right(x, steps, keep, y, wide):
        y.copy_(x.float() * steps * keep / 2)
        wide.copy_(steps.short() * 200)

    def unmasked(x, steps, keep, y, wide):
        right(x, steps, torch.ones_like(keep), y, wide)

    with pytest.raises(kp.CheckError) as failure:
        kp.check(scaled, right, unmasked, case="small")
    verdicts = [(row["variant"], row["verdict"]) for row in failure.value.rows]
    assert verdicts == [("right", "pass"), ("unmasked", "fail")] * 2


def test_an_unknown_operator_is_an_error_that_names_it():
    gamma = kp.operation("n -> n", name="gamma", small="n=3")(lambda x: x.lgamma())
    with pytest.raises(ValueError, match=r"the reference of gamma calls aten\.lgamma"):
        kp.check(gamma, torch.lgamma)


def test_bad_use_is_no_pass():
    with pytest.raises(ValueError, match="is no variant"):
        kp.check(widened)
    with pytest.raises(ValueError, match="unknown option"):
        kp.check(declared, width=3)
    lock = threading.Lock()
    with pytest.raises(ValueError, match="cannot send these functions"):
        kp.check(row_norm, lambda x: lock and x)


def test_a_supervisor_that_dies_is_quoted(monkeypatch, tmp_path):
    monkeypatch.setattr("kernproof.checking._SUPERVISOR_CODE", "raise OSError('no such library')")
    with pytest.raises(RuntimeError, match="no such library"):
        kp.check(declared)
    (tmp_path / "results.json").write_text('{"results": []}')
    with pytest.raises(RuntimeError, match="no such library"):
        kp.check(declared, output=tmp_path)
