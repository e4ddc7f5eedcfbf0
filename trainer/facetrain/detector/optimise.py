"""The training loop that both networks share, and their export."""

import math
import sys
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn


def conv(channels_in: int, channels_out: int, kernel: int, stride: int = 1) -> nn.Sequential:
    padding = (kernel - stride + 1) // 2
    layer = nn.Conv2d(channels_in, channels_out, kernel, stride, padding, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(channels_out), nn.ReLU())


class Block(nn.Module):
    """Depthwise 3x3, pointwise, batch norm, a skip and a ReLU."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(channels, channels, 3, padding=1, groups=channels, bias=False),
            nn.Conv2d(channels, channels, 1, bias=False),
            nn.BatchNorm2d(channels),
        )

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(x + self.body(x))


def _orthogonalised(update: Tensor) -> Tensor:
    """Push a matrix's singular values toward 1 by Newton-Schulz steps, as the Muon optimiser does."""
    x = update.flatten(1)
    tall = x.shape[0] > x.shape[1]
    x = (x.T if tall else x) / (x.norm() + 1e-7)
    for _ in range(4):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return (x.T if tall else x).reshape(update.shape)


def optimise(network: nn.Module, head: nn.Module, batch_loss: Callable[[], Tensor], steps: int) -> None:
    """Train with Muon on the hidden matrices and AdamW on the rest, on a cosine schedule."""
    in_head = {id(weight) for weight in head.parameters()}
    hidden = [w for w in network.parameters() if w.ndim > 1 and w.shape[1] > 1 and id(w) not in in_head]
    rest = [w for w in network.parameters() if all(w is not other for other in hidden)]
    adam = torch.optim.AdamW(rest, weight_decay=0.0, fused=True)
    momenta = [torch.zeros_like(weight) for weight in hidden]
    mean_loss = 0.0
    for step in range(steps):
        rate = min(1, (step + 1) / 200) * (0.005 + 0.995 * (1 + math.cos(math.pi * step / steps)) / 2)
        if step == int(0.9 * steps):
            network.eval()  # The last steps fit the batch norm statistics that are exported.
        network.zero_grad()
        loss = batch_loss()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        adam.param_groups[0]["lr"] = 0.003 * rate
        adam.step()
        with torch.no_grad():
            for weight, momentum in zip(hidden, momenta, strict=True):
                assert weight.grad is not None
                momentum.lerp_(weight.grad, 0.07)
                update = _orthogonalised(weight.grad.lerp(momentum, 0.93))
                weight.mul_(1 - 0.0004 * rate).add_(update, alpha=-0.015 * rate)
        mean_loss += (loss.item() - mean_loss) / min(step + 1, 200)
        if step % 500 == 0 or step == steps - 1:
            print(f"step {step + 1} of {steps}: loss {mean_loss:.4f}", file=sys.stderr, flush=True)


def export(network: nn.Module, side: int, path: Path, *, any_size: bool) -> None:
    axes = {"image": {2: "height", 3: "width"}, "output": {2: "rows", 3: "columns"}} if any_size else None
    torch.onnx.export(
        network.eval(),
        (torch.zeros(1, 1, side, side),),
        path,
        input_names=["image"],
        output_names=["output"],
        dynamic_axes=axes,
        opset_version=13,
        dynamo=False,
    )
