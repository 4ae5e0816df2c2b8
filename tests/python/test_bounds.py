"""Traced bounds admit honest fp32 arithmetic, and little else."""

from functools import partial

import pytest
import torch
import torch.nn.functional as F

import kernproof as kp
from kernproof import truth
from kernproof.host import ContractError
from kernproof.references import grows_linearly
from kernproof.tracing import trace

INDEX = torch.tensor([3, 0, 3, 7, 5, 3, 1, 0])


def gradient_of(function):
    def gradient(x, w):
        x, w = x.detach().requires_grad_(), w.detach().requires_grad_()
        y = function(x, w)
        upstream = (torch.arange(y.numel()) % 7 - 2.5).view_as(y)
        found = torch.autograd.grad(y, (x, w), upstream, allow_unused=True)
        return [each for each in found if each is not None]

    return gradient


def written_in_place(x, w):
    y = torch.zeros_like(x)
    y[:, ::2] = x[:, ::2].exp()
    y[2:].mul_(w)
    y[INDEX[:2]] += 1
    return y


def attention(x, w):
    q = x.view(1, 4, 100, 4)
    return F.scaled_dot_product_attention(q, q.flip(2), (x * w).view_as(q), is_causal=True)


def grouped_attention(x, w):
    q, kv = x.view(1, 4, 100, 4), (x * w).view(1, 2, 200, 4)
    mask = torch.arange(100)[:, None] > torch.arange(200) % 120  # the first query sees no key
    return F.scaled_dot_product_attention(q, kv, kv.flip(2), mask, scale=0.3, enable_gqa=True)


FUNCTIONS = {
    "arithmetic": lambda x, w: (1 - x) / (w * w + 0.1) - 0.3 * x**3,
    "logarithms": lambda x, w: (x.abs() + 2).log() + w.square().log1p() + (x.abs() + 1).sqrt(),
    "trigonometry": lambda x, w: (3 * x).sin() * w.cos() + torch.atan2(x, w),
    "gelu": lambda x, w: F.gelu(x * w),
    "gelu_tanh": lambda x, w: F.gelu(x, approximate="tanh") * w,
    "silu": lambda x, w: F.silu(x) * w,
    "softplus": lambda x, w: F.softplus(x) + F.elu(w) + F.leaky_relu(x) + F.logsigmoid(w),
    "relu": lambda x, w: (x * w).relu() + (x + w).clamp(-1, 0.7),
    "sum": lambda x, w: (x * w).sum(0) + x.mean((0, 1)),
    "cumsum": lambda x, w: (x * w).cumsum(1),
    "extremes": lambda x, w: (x * w).max(1).values + x.amin(1),
    "variance": lambda x, w: (x * w).var(1) + x.std(1) + x.norm(dim=1),
    "logsumexp": lambda x, w: (x + w).logsumexp(1),
    "matmul": lambda x, w: F.linear(x, x * w, w[:8]) + x @ w,
    "einsum": lambda x, w: torch.einsum("bik,jk->bij", x.view(4, 20, 20), w.view(10, 20)),
    "softmax": lambda x, w: (x * w).masked_fill(x > 1, -torch.inf).softmax(1),
    "cross_entropy": lambda x, w: F.cross_entropy(x + w, INDEX, reduction="none"),
    "attention": attention,
    "grouped_attention": grouped_attention,
    "layer_norm": lambda x, w: F.layer_norm(x, w.shape, w, w),
    "rms_norm": lambda x, w: F.rms_norm(x, w.shape, w, 1e-6),
    "group_norm": lambda x, w: F.group_norm(x.view(8, 4, 50), 2, w[:4], w[4:8]),
    "batch_norm": lambda x, w: F.batch_norm(x, None, None, w, w, training=True),
    "fixed_batch_norm": lambda x, w: F.batch_norm(x, w.detach(), w.detach().exp(), w, w),
    "normalize": lambda x, w: F.normalize(x * w),
    "indexing": lambda x, w: torch.cat(
        [(x * w)[INDEX], F.pad(x.exp(), (1, 0))[:, 1:].roll(1).triu()]
    ),
    "embedding": lambda x, w: F.embedding(INDEX, x * w).gather(1, INDEX[:, None]),
    "scatter": lambda x, w: torch.zeros_like(x).index_add(0, INDEX, x * w),
    "in_place": written_in_place,
}


@pytest.fixture
def inputs():
    seeded = torch.Generator().manual_seed(0)
    return torch.randn(8, 200, generator=seeded), torch.randn(200, generator=seeded)


def bound(true):
    margin = true.margin(torch.float32)
    return margin + 2**-24 * true.value.abs() + 2**-126


def outputs(result):
    return result if isinstance(result, list) else [result]


@pytest.mark.parametrize("backward", [False, True])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_fp32_passes_and_a_small_gain_fails(name, backward, inputs):
    function = gradient_of(FUNCTIONS[name]) if backward else FUNCTIONS[name]
    truths = trace(function, inputs, {})
    wide = outputs(function(*(x.double() for x in inputs)))
    for true, exact, got in zip(truths, wide, outputs(function(*inputs)), strict=True):
        torch.testing.assert_close(true.value, exact, rtol=1e-11, atol=1e-12)
        assert ((got - true.value).abs() <= bound(true)).all()
        nonzero = true.value != 0
        assert (true.value.abs() * 1e-3 > bound(true))[nonzero].double().mean() > 2 / 3


def test_a_bound_grows_where_terms_cancel():
    x = torch.tensor([[1e6, -1e6, 1.0], [0.25, 0.25, 0.5]])
    (true,) = trace(lambda x: x.sum(1), [x], {})
    assert true.value.tolist() == [1, 1]
    assert bound(true)[0] > 0.1
    assert bound(true)[1] < 1e-6


def test_moving_values_adds_no_error(inputs):
    (true,) = trace(lambda x, w: torch.cat([x.T[INDEX].flatten(), -w]).relu(), inputs, {})
    assert not true.margin(torch.float32).any()


def test_a_cast_to_fp32_keeps_the_reference_in_float64(inputs):
    (true,) = trace(lambda x, w: (x.float() / w.float()).to(x.dtype), inputs, {})
    assert torch.equal(true.value, inputs[0].double() / inputs[1])


def test_may_round_admits_that_rounding_and_no_coarser(inputs):
    x, w = inputs
    (strict,) = trace(lambda x, w: x.exp() * w, inputs, {})
    (lenient,) = trace(lambda x, w: kp.may_round(x.exp(), torch.float16) * w, inputs, {})
    assert torch.equal(strict.value, lenient.value)
    in_f16, in_bf16 = (
        (x.exp().to(t) * w - strict.value).abs() for t in (torch.half, torch.bfloat16)
    )
    assert (in_f16 > bound(strict)).any()
    assert (in_f16 <= bound(lenient)).all()
    assert (in_bf16 > bound(lenient)).any()


def test_a_choice_that_is_too_close_may_go_either_way():
    x = torch.tensor([0.1, 0.2])
    chosen, whole = trace(lambda x: (torch.where(x * 10 > 1, 5.0, 3.0), (x * 10).long()), [x], {})
    assert bound(chosen)[0] >= 2
    assert bound(chosen)[1] < 1e-5
    assert whole.errors.slack.tolist() == [1, 1]


def test_an_exact_tie_has_one_index_and_a_close_one_leaves_its_gather_open():
    x = torch.tensor([[3.0, 3.0, 1.0], [1.0, 2.0, 4.0]])
    (first,) = trace(lambda x: x.argmax(1), [x], {})
    assert first.value.tolist() == [0, 2]
    assert first.errors.slack is None
    (rows,) = trace(lambda x: x.T[x.exp().argmax(1)], [x], {})
    assert bound(rows).isinf().tolist() == [[True, True], [False, False]]
    with pytest.raises(ContractError, match="too close to call"):
        trace(lambda x: x.T.index_add(0, x.exp().argmax(1), x.T[:2]), [x], {})


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("spread", [1, 3])
def test_narrow_attention_admits_bf16_and_no_zeros(spread, causal):
    seeded = torch.Generator().manual_seed(0)
    q, k, v = (torch.randn(1, 2, 200, 32, generator=seeded) * s for s in (spread, spread, 1))
    attend = partial(F.scaled_dot_product_attention, is_causal=causal)
    (true,) = trace(attend, [q, k, v], {}, narrow=True)
    allowed = 3 * 2**-8 * true.errors.scale
    got = attend(q.bfloat16(), k.bfloat16(), v.bfloat16())
    assert ((got - true.value).abs() <= allowed).all()
    assert (true.value.abs() > allowed).double().mean() > 0.5


def test_rms_norm_defaults_to_the_epsilon_of_fp32(inputs):
    x = inputs[0] / 100
    (true,) = trace(lambda x: F.rms_norm(x, (200,)), [x], {})
    assert ((F.rms_norm(x, (200,)) - true.value).abs() <= bound(true)).all()
    assert ((F.rms_norm(x, (200,), eps=0) - true.value).abs() > bound(true)).any()


def test_a_large_product_has_bounds_near_those_of_each_sum(monkeypatch):
    seeded = torch.Generator().manual_seed(0)
    factors = [torch.randn(shape, generator=seeded) for shape in ((64, 2048), (2048, 64))]
    (exact,) = trace(torch.mm, factors, {})
    monkeypatch.setattr(truth, "EXACT_TERMS", 1 << 21)
    (sampled,) = trace(torch.mm, factors, {})
    ratio = bound(sampled) / bound(exact)
    assert ratio.min() > 0.9
    assert 1 < ratio.median() < 2


def test_a_large_product_has_narrow_bounds_near_those_of_each_sum(monkeypatch):
    seeded = torch.Generator().manual_seed(0)
    factors = [torch.randn(shape, generator=seeded) for shape in ((32, 1024), (1024, 32))]
    (exact,) = trace(lambda a, b: a.exp() @ b, factors, {}, narrow=True)
    monkeypatch.setattr(truth, "EXACT_TERMS", 1 << 19)
    (sampled,) = trace(lambda a, b: a.exp() @ b, factors, {}, narrow=True)
    ratio = sampled.errors.scale / exact.errors.scale
    assert ratio.min() > 0.9
    assert ratio.median() < 2


def test_many_rows_are_left_out_where_the_reference_grows_faster_than_they_do():
    def grows(function):
        op = kp.operation("n d -> n d", small="n=1 d=1")(function)
        return grows_linearly(op, {"n": 1, "d": 4, "dtype": "f32"}, "n")

    assert grows(lambda x: x.softmax(-1))
    assert not grows(lambda x: x @ x.T @ x)
    assert not grows(lambda x: torch.stack([-row for row in x]))


@pytest.mark.parametrize(
    ("function", "named"),
    [
        (lambda x, w: torch.fft.rfft(x).abs(), "aten._fft_r2c"),
        (lambda x, w: torch.view_as_complex(x.view(8, 100, 2)).real, "complex numbers"),
        (lambda x, w: x.digamma(), "aten.digamma"),
        (lambda x, w: x.sort().values, "aten.sort"),
        (lambda x, w: F.conv1d(x[None], w[:8].view(1, 8, 1)), "aten.convolution"),
        (lambda x, w: x + torch.rand_like(x), "aten.rand_like.*random"),
        (lambda x, w: x * x.sum().item(), "aten._local_scalar_dense"),
    ],
)
def test_an_unknown_operator_is_named(function, named, inputs):
    with pytest.raises(ContractError, match=named):
        trace(function, inputs, {})
