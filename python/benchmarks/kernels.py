"""Right and wrong kernels, in PyTorch, for verdicts.py. A name begins with its label.

They are model-labelled, and were so before their first run. No rule was tuned on them.
"""

import math

import torch
import torch.nn.functional as F

import kernproof as kp

LOG2_E = math.log2(math.e)


def add(op, **kernels):
    for name, kernel in kernels.items():
        kp.variant(op, name)(kernel)


def in_fp32(function):
    return lambda *xs: function(*(x.float() for x in xs)).to(xs[0].dtype)


def cut_to(x, mantissa_bits):
    """Truncates an fp32 tensor."""
    return (x.contiguous().view(torch.int32) & -(1 << 23 - mantissa_bits)).view(torch.float32)


@kp.operation("n d, d -> n d", small="n=32 d=4096 dtype=f32 input_mean=0,30")
def standardize(x, w):
    return F.layer_norm(x, w.shape, w)


def standardized(x, w, variance):
    return (x - x.mean(-1, keepdim=True)) * torch.rsqrt(variance + 1e-5) * w


def merged_variance(x):
    variances, means = torch.var_mean(x.view(len(x), 32, -1), -1, correction=0)
    return variances.mean(-1, keepdim=True) + means.var(-1, correction=0, keepdim=True)


add(
    standardize,
    right_torch=lambda x, w: F.layer_norm(x, w.shape, w),
    right_merged=lambda x, w: standardized(x, w, merged_variance(x)),
    wrong_unbiased=lambda x, w: standardized(x, w, x.var(-1, keepdim=True)),
    wrong_epsilon=lambda x, w: F.layer_norm(x, w.shape, w, eps=1e-4),
    wrong_one_pass=lambda x, w: standardized(
        x, w, x.square().mean(-1, keepdim=True) - x.mean(-1, keepdim=True).square()
    ),
)


@kp.operation("n v -> n v", small="n=4 v=50257 dtype=f16,bf16 input_std=2")
def probabilities(x):
    return x.softmax(-1)


def online_softmax(x):
    peak, total = torch.full_like(x[:, :1], -math.inf), 0
    for part in (x * LOG2_E).split(4096, -1):
        before, peak = peak, peak.maximum(part.amax(-1, keepdim=True))
        total = total * (before - peak).exp2() + (part - peak).exp2().sum(-1, keepdim=True)
    return (x * LOG2_E - peak).exp2() * total.reciprocal()


add(
    probabilities,
    right_torch=lambda x: x.softmax(-1),
    right_online=in_fp32(online_softmax),
    wrong_tail=in_fp32(lambda x: x.exp() / x[:, :50176].exp().sum(-1, keepdim=True)),
    wrong_16_bit_steps=lambda x: (x - x.logsumexp(-1, keepdim=True)).exp(),
)


@kp.operation("m k, k n -> m n", small="m=48 k=4096 n=40 dtype=f32")
def product(a, b):
    return a @ b


@kp.operation("m k, k n -> m n", small="m=48 k=4096 n=40 dtype=bf16")
def short_product(a, b):
    return a @ b


def split_k(a, b, step):
    return sum(x @ y for x, y in zip(a.split(step, 1), b.split(step), strict=True))


def with_a_zero(c):
    c[-1, -1] = 0
    return c


add(
    product,
    right_torch=lambda a, b: a @ b,
    right_split_k=lambda a, b: split_k(a, b, 64),
    wrong_tf32=lambda a, b: cut_to(a, 10) @ cut_to(b, 10),
    wrong_last_term=lambda a, b: a[:, :-1] @ b[:-1],
)
add(
    short_product,
    right_torch=lambda a, b: a @ b,
    right_split_k=in_fp32(lambda a, b: split_k(a, b, 512)),
    wrong_16_bit_sums=lambda a, b: split_k(a, b, 512),
    wrong_corner=lambda a, b: with_a_zero(a @ b),
)


@kp.operation("b h s d, b h s d, b h s d -> b h s d", small="b=1 h=2 s=384 d=64 dtype=f16,bf16")
def causal_attention(q, k, v, dtype):
    return kp.may_round(scores(q, k).softmax(-1), dtype) @ v


def scores(q, k, ahead=1, width=64):
    hidden = torch.ones(384, 384, dtype=torch.bool, device=q.device).triu(ahead)
    return (q.float() @ k.float().mT / math.sqrt(width)).masked_fill(hidden, -math.inf)


def tiled_attention(q, k, v, rescale=True, **options):
    peak, total, out = torch.full_like(q[..., :1], -math.inf, dtype=torch.float32), 0, 0
    for tile, values in zip(scores(q, k, **options).split(128, -1), v.split(128, -2), strict=True):
        before, peak = peak, peak.maximum(tile.amax(-1, keepdim=True))
        weights, decay = (tile - peak).exp(), (before - peak).exp()
        total = total * decay + weights.sum(-1, keepdim=True)
        out = out * (decay if rescale else 1) + weights.to(v.dtype).float() @ values.float()
    return (out / total).to(v.dtype)


add(
    causal_attention,
    right_torch=lambda q, k, v: F.scaled_dot_product_attention(q, k, v, is_causal=True),
    right_tiled=lambda q, k, v: tiled_attention(q, k, v),
    wrong_mask=lambda q, k, v: tiled_attention(q, k, v, ahead=2),
    wrong_scale=lambda q, k, v: tiled_attention(q, k, v, width=65),
    wrong_no_rescaling=lambda q, k, v: tiled_attention(q, k, v, rescale=False),
)


@kp.operation("n, n -> n", small="n=50000 dtype=bf16")
def swiglu(gate, up):
    return F.silu(gate) * up


add(
    swiglu,
    right_fused=in_fp32(lambda gate, up: F.silu(gate) * up),
    right_exp2=in_fp32(lambda gate, up: gate * up / (1 + (-LOG2_E * gate).exp2())),
    wrong_truncates=in_fp32(lambda gate, up: cut_to(F.silu(gate) * up, 7)),
)


@kp.operation("n -> n", small="n=50000 dtype=f32 input_std=2")
def exact_gelu(x):
    return F.gelu(x)


add(
    exact_gelu,
    right_torch=lambda x: F.gelu(x),
    right_erfc=lambda x: 0.5 * x * (-x / math.sqrt(2)).erfc(),
    wrong_tanh=lambda x: F.gelu(x, approximate="tanh"),
)


@kp.operation("n k -> n", small="n=4 k=2^18 dtype=f32 input_mean=0,1")
def long_sum(x):
    return x.sum(-1)


def by_lanes(x):
    return sum(x.view(len(x), 256, -1).unbind(1)).sum(-1)


add(
    long_sum,
    right_torch=lambda x: x.sum(-1),
    right_lanes=by_lanes,
    wrong_last_block=lambda x: x[:, :-256].sum(-1),
    wrong_f16_terms=lambda x: x.half().float().sum(-1),
)


def rotated(x, turn=lambda angles: angles):
    positions = torch.arange(len(x), device=x.device)[:, None]
    angles = turn(positions * 1e4 ** (-torch.arange(32, device=x.device) / 32))
    a, b = x.chunk(2, -1)
    return torch.cat([a * angles.cos() - b * angles.sin(), a * angles.sin() + b * angles.cos()], -1)


def rotated_as_complex(x):
    rates = (-math.log(1e4) / 32 * torch.arange(32, device=x.device)).exp()
    angles = torch.outer(torch.arange(len(x), device=x.device), rates)
    turned = torch.complex(*x.chunk(2, -1)) * torch.polar(torch.ones_like(angles), angles)
    return torch.cat([turned.real, turned.imag], -1)


rotary = kp.operation("s 64 -> s 64", name="rotary", small="s=2048 dtype=f32")(lambda x: rotated(x))
add(
    rotary,
    right_halves=rotated,
    right_complex=rotated_as_complex,
    wrong_f16_angles=lambda x: rotated(x, lambda angles: angles.half().float()),
)


@kp.operation("n d, n d -> n d", small="n=16 d=4096 dtype=f32")
def rms_gradient(x, upstream):
    x = x.detach().requires_grad_()
    return torch.autograd.grad(F.rms_norm(x, x.shape[1:], eps=1e-6), x, upstream)[0]


def by_hand(x, upstream, columns=4096):
    gain = torch.rsqrt(x.square().mean(-1, keepdim=True) + 1e-6)
    along = (x * upstream)[:, :columns].sum(-1, keepdim=True) / 4096
    return gain * (upstream - x * gain * gain * along)


add(
    rms_gradient,
    right_autograd=lambda x, upstream: rms_gradient(x, upstream),
    right_by_hand=by_hand,
    wrong_last_column=lambda x, upstream: by_hand(x, upstream, 4095),
)


@kp.operation("n v, i64[n] -> n", inputs={"at": kp.uniform(0, "v")}, small="n=8 v=32000 dtype=f32")
def token_loss(logits, at):
    return F.cross_entropy(logits, at, reduction="none")


add(
    token_loss,
    right_torch=lambda x, at: F.cross_entropy(x, at, reduction="none"),
    right_unshifted=lambda x, at: x.exp().sum(-1).log() - x.gather(1, at[:, None])[:, 0],
    wrong_smoothing=lambda x, at: F.cross_entropy(x, at, reduction="none", label_smoothing=1e-3),
    wrong_padding=lambda x, at: F.cross_entropy(F.pad(x, (0, 64)), at, reduction="none"),
)


@kp.operation(
    "n d, i64[n] -> 50 d", inputs={"at": kp.uniform(0, 50)}, small="n=4096 d=32 dtype=f32"
)
def table_gradient(rows, at):
    return rows.new_zeros(50, 32).index_add(0, at, rows)


add(
    table_gradient,
    right_atomics=lambda rows, at: table_gradient(rows, at),
    right_one_hot=lambda rows, at: F.one_hot(at, 50).T.float() @ rows,
    wrong_lost_update=lambda rows, at: table_gradient(rows[1:], at[1:]),
)

if __name__ == "__main__":
    kp.main()
