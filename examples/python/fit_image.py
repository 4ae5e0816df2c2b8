"""Fits 2D Gaussians to an image with kernproof's splats, under Adam.

python fit_image.py [photo.png] --output fitted.png     # files need Pillow
"""

import argparse
import math
import time

import numpy as np
import torch

from kernproof.torch import splat


def rings(side):
    """An image for when none is given."""
    y, x = torch.meshgrid(*[torch.linspace(-1, 1, side)] * 2, indexing="ij")
    radius, angle = torch.hypot(x, y), torch.atan2(y, x)
    waves = (14 * radius).cos(), (5 * angle).sin() * radius.clamp(max=1), (6 * x * y).sin()
    return 0.5 + 0.5 * torch.stack(waves, -1)


class Gaussians(torch.nn.Module):
    """They start at random pixels, with those pixels' colours and just enough overlap."""

    def __init__(self, count, image):
        super().__init__()
        self.height, self.width, _ = image.shape
        places = torch.rand(count, 2)
        below = image[(places[:, 1] * self.height).long(), (places[:, 0] * self.width).long()]
        self.coords = torch.nn.Parameter(2 * places - 1)
        self.log_sigmas = torch.nn.Parameter(torch.full((count, 2), math.log(2 / count**0.5)))
        self.slants = torch.nn.Parameter(torch.zeros(count, 1))
        self.colors = torch.nn.Parameter(below / (2 * math.pi))

    def forward(self):
        sigmas = torch.cat([self.log_sigmas.exp(), 0.95 * self.slants.tanh()], 1)
        return splat(sigmas, self.coords, self.colors, self.height, self.width)


def fit(model, image, steps):
    spacing = 2 / len(model.coords) ** 0.5
    groups = [
        {"params": [model.coords], "lr": 0.1 * spacing},
        {"params": [model.log_sigmas, model.slants], "lr": 0.02},
        {"params": [model.colors], "lr": 0.01},
    ]
    optimizer = torch.optim.Adam(groups, eps=1e-15, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    start = time.perf_counter()
    for step in range(steps + 1):
        optimizer.zero_grad()
        loss = torch.nn.functional.mse_loss(model(), image)
        loss.backward()
        optimizer.step()
        schedule.step()
        if step % max(steps // 5, 1) == 0:
            psnr = -10 * loss.log10().item()
            print(f"step {step:5}  PSNR {psnr:5.2f} dB  {time.perf_counter() - start:6.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("image", nargs="?")
    parser.add_argument("--output")
    parser.add_argument("--gaussians", type=int, default=20000)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--side", type=int, default=512, help="of the generated image")
    options = parser.parse_args()
    if options.image or options.output:
        from PIL import Image

    if options.image:
        image = torch.tensor(np.array(Image.open(options.image).convert("RGB"))) / 255
    else:
        image = rings(options.side)
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = Gaussians(options.gaussians, image).to(device)
    fit(model, image.to(device), options.steps)
    if options.output:
        Image.fromarray((255 * model().clamp(0, 1)).round().byte().cpu().numpy()).save(
            options.output
        )


if __name__ == "__main__":
    main()
