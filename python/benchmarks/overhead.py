"""The host's time for one call of each operator, in microseconds. It needs a GPU.

Each figure is the median over 30 batches of 100 calls, at sizes where the GPU keeps up.
"""

import statistics
import time
from functools import partial

import torch

import kernproof.torch as kpt


def microseconds(call):
    batches = []
    for _ in range(30):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(100):
            call()
        batches.append(1e4 * (time.perf_counter() - start))
    return statistics.median(batches)


def main():
    rand = partial(torch.rand, device="cuda")
    points = rand(256, 3)
    grid, lattice = (kpt.plan(f"{op}_forward").shapes["table"] for op in ("hashgrid", "permuto"))
    calls = {
        "torch.neg": (torch.neg, points),
        "tokens_encode": (kpt.tokens_encode, rand(256)),
        "harmonics": (kpt.harmonics, points),
        "hashgrid": (kpt.hashgrid, points, rand(grid)),
        "permuto": (kpt.permuto, points, rand(lattice)),
        "splat": (kpt.splat, rand(256, 3) / 20, rand(256, 2), rand(256, 3), 32, 32),
    }
    print(f"{'':14} inference  recording for autograd")
    for name, (operator, *inputs) in calls.items():
        leaves = [x.clone().requires_grad_() if torch.is_tensor(x) else x for x in inputs]
        plain, recorded = (microseconds(partial(operator, *given)) for given in (inputs, leaves))
        print(f"{name:14} {plain:9.1f} {recorded:10.1f}")


if __name__ == "__main__":
    main()
