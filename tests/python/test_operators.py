"""kernproof.torch: on a GPU if there is one, and else emulated on the CPU."""

import json
from functools import partial

import models
import pytest
import torch

import kernproof.torch as kpt

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
GRID = {"levels": 3, "log2_size": 7, "base_resolution": 3, "interpolation": "smoothstep"}
LATTICE = {"levels": 2, "log2_size": 6, "base_scale": 2.0}
OPERATIONS = {
    "harmonics": "sh_forward",
    "splat": "splat_forward",
    "hashgrid": "hashgrid_forward",
    "permuto": "permuto_forward",
}


def example(name, n=11):
    """The operator, its model, inputs, and options."""
    if getattr(kpt, name).__name__ == "absent":
        pytest.skip(f"this build lacks {name}")
    rand = partial(torch.rand, generator=torch.Generator().manual_seed(n))
    if name == "harmonics":
        inputs, options = [rand(n, 3) - 0.5], {"degree": 5}
    elif name == "splat":
        inputs = [0.2 + 0.3 * rand(n, 3), rand(n, 2) - 0.5, rand(n, 4)]
        options = {"height": 9, "width": 14, "dmax": 0.7}
    else:
        options, dims = (GRID, 3) if name == "hashgrid" else (LATTICE, 2)
        table = kpt.plan(OPERATIONS[name], dims=dims, features=4, **options).shapes["table"]
        inputs = [rand(n, dims), rand(table) - 0.5]
    inputs = [x.to(DEVICE).requires_grad_() for x in inputs]
    return getattr(kpt, name), getattr(models, name), inputs, options


def with_gradients(function, inputs, options):
    result = function(*inputs, **options)
    # Transposed, as autograd's own often are.
    upstream = torch.arange(result.numel()).cos().to(result).view(result.shape[::-1])
    upstream = upstream.permute(*reversed(range(result.dim())))
    return result, *torch.autograd.grad(result, inputs, upstream)


def assert_near(got, wanted, relative=3e-5):
    for ours, theirs in zip(got, wanted, strict=True):
        assert ours.shape == theirs.shape
        assert (ours - theirs).abs().max() <= relative * theirs.abs().max()
        assert theirs.any()


@pytest.mark.parametrize("name", OPERATIONS)
def test_values_and_gradients_agree_with_float64(name):
    operator, model, inputs, options = example(name)
    wide = [x.detach().double().requires_grad_() for x in inputs]
    assert_near(with_gradients(operator, inputs, options), with_gradients(model, wide, options))


def test_the_hash_grid_has_second_derivatives():
    operator, model, inputs, options = example("hashgrid")

    def second(function, inputs):
        loss = function(*inputs, **options).square().sum()
        first = torch.autograd.grad(loss, inputs, create_graph=True)
        return [
            each
            for gradient in first
            for each in torch.autograd.grad(gradient.square().sum(), inputs, retain_graph=True)
        ]

    wide = [x.detach().double().requires_grad_() for x in inputs]
    assert_near(second(operator, inputs), second(model, wide))


def test_a_missing_second_derivative_is_an_error():
    operator, _, inputs, options = example("harmonics")
    (first,) = torch.autograd.grad(operator(*inputs, **options).sum(), inputs, create_graph=True)
    with pytest.raises(NotImplementedError, match="no derivative of sh_backward"):
        first.sum().backward()


@pytest.mark.parametrize("name", OPERATIONS)
def test_opcheck(name):
    operator, _, inputs, options = example(name)
    torch.library.opcheck(operator, tuple(inputs), options)


def test_tokens():
    values = torch.randn(100, device=DEVICE)
    tokens = kpt.tokens_encode(values)
    assert torch.equal(kpt.tokens_decode(tokens), values.bfloat16().float())
    torch.library.opcheck(kpt.tokens_encode, (values,))
    torch.library.opcheck(kpt.tokens_decode, (tokens,))


@pytest.mark.parametrize("name", OPERATIONS)
def test_one_compiled_graph_serves_every_size(name):
    operator, _, _, options = example(name)
    torch.compiler.reset()
    backend = "inductor" if DEVICE == "cuda" else "aot_eager"
    compiled = torch.compile(lambda *x: operator(*x, **options), fullgraph=True, backend=backend)
    for n, stance in ((11, "default"), (17, "default"), (23, "fail_on_recompile")):
        inputs = example(name, n)[2]
        with torch.compiler.set_stance(stance):
            got = with_gradients(compiled, inputs, {})
        assert_near(got, with_gradients(operator, inputs, options))


@pytest.mark.skipif(DEVICE != "cuda", reason="it needs a GPU")
@pytest.mark.parametrize("name", OPERATIONS)
def test_a_cuda_graph_replays_both_passes(name):
    operator, _, inputs, options = example(name)

    def step(inputs):
        result = operator(*inputs, **options)
        return result, *torch.autograd.grad(result.square().sum(), inputs)

    static = [x.detach().clone().requires_grad_() for x in inputs]
    step(inputs)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        replayed = step(static)
    for x in (*inputs, *static):
        x.detach().mul_(0.9)
    graph.replay()
    assert_near(replayed, step(inputs))


def test_an_operator_takes_strided_empty_and_16_bit_tensors():
    operator, _, (dirs,), _ = example("harmonics")
    values = operator(dirs)
    assert torch.equal(operator(dirs.T.contiguous().T), values)
    assert operator(dirs[:0]).shape == (0, 16)
    assert_near([operator(dirs, dtype=torch.bfloat16)], [values], 2**-8)
    with pytest.raises(ValueError, match=r"dirs has the shape \[11,2\], and must have \[11,3\]"):
        operator(dirs[:, :2])
    with pytest.raises(ValueError, match="degree=9 is no integer from 1 to 8"):
        operator(dirs, 9)


@pytest.mark.parametrize("name", ["hashgrid", "permuto"])
def test_a_16_bit_table_gets_its_gradient(name):
    operator, model, (positions, table), options = example(name)
    inputs = [positions, table.detach().half().requires_grad_()]
    wide = [x.detach().double().requires_grad_() for x in inputs]
    got = with_gradients(operator, inputs, options)
    assert [x.dtype for x in got] == [torch.float16, torch.float32, torch.float16]
    assert_near(got, with_gradients(model, wide, options), 2**-9)


def test_the_library_refuses_a_wrong_tensor_by_name():
    values = torch.ones(16, device=DEVICE)
    tokens = torch.zeros(8, 2, dtype=torch.uint8, device=DEVICE)
    for wrong, message in (
        (values[::2], r"values has the strides \[2\]"),
        (values[:8].half(), "values has the dtype f16, and must have f32"),
        (values, r"values has the shape \[16\], and must have \[8\]"),
    ):
        with pytest.raises(ValueError, match=message):
            kpt.launch("tokens_encode", wrong, tokens, n=8)
    if DEVICE == "cuda":
        with pytest.raises(ValueError, match="tokens has the device cpu, and must have cuda:0"):
            kpt.launch("tokens_encode", values[:8], tokens.cpu(), n=8)
    assert not tokens.any()
    kpt.launch("tokens_encode", values[8:], tokens, n=8)
    assert tokens.tolist() == [[0, 127]] * 8


def test_loaded_picks_decide(tmp_path):
    plan = kpt.plan("tokens_decode", n=1 << 20)
    assert plan.choose(DEVICE == "cuda")[0] != "naive"
    pick = {"gpu": "any", "sm": 90, "op": "tokens_decode", "variant": "naive"}
    picks = {"format": "kernproof-picks", "version": 1, "picks": [pick]}
    (tmp_path / "picks.json").write_text(json.dumps(picks))
    kpt.load_picks(tmp_path / "picks.json")
    assert plan.choose(DEVICE == "cuda")[0] == "naive"
    with pytest.raises(ValueError, match=r"absent\.json"):
        kpt.load_picks(tmp_path / "absent.json")
