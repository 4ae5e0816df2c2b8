"""The operators' mathematics in plain PyTorch, from the manual, for float64 autograd."""

import itertools
import math

import torch


def harmonics(dirs, degree):
    x, y, z = dirs.unbind(-1)
    around = [torch.complex(torch.ones_like(x), torch.zeros_like(x))]
    for _ in range(1, degree):
        around.append(around[-1] * torch.complex(x, y))

    def legendre(band, m):
        if band < m:
            return 0
        if band == m:
            return (-1) ** m * math.prod(range(1, 2 * m, 2))
        before, last = legendre(band - 2, m), legendre(band - 1, m)
        return ((2 * band - 1) * z * last - (band + m - 1) * before) / (band - m)

    def value(band, m):
        k = abs(m)
        norm = (2 * band + 1) / (4 * math.pi) * math.factorial(band - k) / math.factorial(band + k)
        part = around[k].imag if m < 0 else around[k].real
        return math.sqrt(norm * (2 if m else 1)) * legendre(band, k) * part

    return torch.stack([value(b, m) for b in range(degree) for m in range(-b, b + 1)], -1)


def splat(sigmas, coords, colors, height, width, dmax=100.0):
    sx, sy, rho = sigmas.T
    dx = torch.linspace(-1, 1, width).to(coords)[None, :, None] - coords[:, 0]
    dy = torch.linspace(-1, 1, height).to(coords)[:, None, None] - coords[:, 1]
    u, v = dx / sx, dy / sy
    weights = torch.exp(-(u * u - 2 * rho * u * v + v * v) / (2 * (1 - rho * rho)))
    return (weights * ((dx.abs() <= dmax) & (dy.abs() <= dmax))) @ colors


def hashgrid(positions, table, levels, log2_size, base_resolution, interpolation):
    encoded, first = [], 0
    for level in range(levels):
        side = base_resolution << level
        size = min(-(-(side**3) // 8) * 8, 1 << log2_size)
        scaled = positions * (side - 1) + 0.5
        t = scaled - scaled.floor()
        t = t * t * (3 - 2 * t) if interpolation == "smoothstep" else t
        total = 0
        for corner in itertools.product((0, 1), repeat=3):
            far = torch.tensor(corner, device=t.device)
            x, y, z = (scaled.floor().long() + far).T
            hashed = (x ^ y * 2654435761 ^ z * 805459861) % 2**32
            entry = (hashed if side**3 > size else x + side * (y + side * z)) % size
            total += torch.where(far == 1, t, 1 - t).prod(-1, keepdim=True) * table[first + entry]
        encoded.append(total)
        first += size
    return torch.cat(encoded, -1)


def pcg32_floats(seed):
    def step(state):
        return (state * 6364136223846793005 + 3) % 2**64

    state = step(step(0) + seed)
    while True:
        mixed, turn = ((state >> 18 ^ state) >> 27) % 2**32, state >> 59
        yield ((mixed >> turn | mixed << (32 - turn)) % 2**32 >> 9) / 2**23
        state = step(state)


def permuto(positions, table, levels, log2_size, base_scale):
    """In two dimensions, by a search of the vertices near each point."""
    draws, encoded = pcg32_floats(1337), []
    near = torch.cartesian_prod(*[torch.arange(-3, 4, device=table.device)] * 2)
    for level in range(levels):
        a, b = (
            (positions[:, d] + 10 * next(draws) - 5) * base_scale * 2**level / math.sqrt(product)
            for d, product in enumerate((2, 6))
        )
        lifted = torch.stack([a + b, b - a, -2 * b], -1)[:, None]
        v = lifted[..., :2].round().long() + near
        rest = (lifted - torch.cat([v, -v.sum(-1, keepdim=True)], -1)) / 3
        weights = (1 - rest.amax(-1) + rest.amin(-1)).relu() * ((v[..., 0] - v[..., 1]) % 3 == 0)
        entry = (v[..., 0] * 2531011 + v[..., 1]) * 2531011 % 2**log2_size
        encoded.append((weights[..., None] * table[(level << log2_size) + entry]).sum(1))
    return torch.cat(encoded, -1)
