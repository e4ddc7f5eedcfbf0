"""The training loop that the shipped networks share."""

import ctypes
import io
import logging
import random
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import torch
from torch import Tensor, nn

from facerun.core.files import write_atomically

log = logging.getLogger(__name__)
CHECKPOINT_S = 60
WARM_UP_STEPS, FLAT_SHARE = 100, 0.3
MUON_RATE, ADAM_RATE, DECAY = 0.015, 0.003, 0.0004


@dataclass(frozen=True, slots=True)
class Run:
    checkpoint: Path
    steps: int  # Raising it after a run has ended trains on from there.
    jobs: int = 1


def optimise(
    network: nn.Module, head: nn.Module, batch_loss: Callable[[random.Random], Tensor], run: Run, batches: int = 1
) -> None:
    """Train with Muon on the hidden matrices and AdamW on the rest; the rate is flat, then falls straight to zero.

    A step averages `batches` batches, each on a thread of its own: small layers share cores badly otherwise.
    """
    weights, in_head = list(network.parameters()), {id(weight) for weight in head.parameters()}
    hidden = [weight for weight in weights if weight.ndim > 1 and weight.shape[1] > 1 and id(weight) not in in_head]
    adam = torch.optim.AdamW([w for w in weights if all(w is not h for h in hidden)], weight_decay=0.0, fused=True)
    momenta = [torch.zeros_like(weight) for weight in hidden]
    for norm in network.modules():
        if isinstance(norm, nn.BatchNorm1d | nn.BatchNorm2d):
            norm.momentum = 0.02
    start = 0
    if run.checkpoint.exists():
        state = torch.load(run.checkpoint)
        network.load_state_dict(state["network"])
        adam.load_state_dict(state["adam"])
        start, momenta = state["step"], state["momenta"]

    def gradients(seed: int) -> tuple[float, tuple[Tensor, ...]]:
        loss = batch_loss(random.Random(seed))
        return loss.item(), torch.autograd.grad(loss / batches, weights)

    def muon(weight: Tensor, momentum: Tensor, rate: float) -> None:
        momentum.lerp_(weight.grad, 0.07)
        update = _orthogonalised(weight.grad.lerp(momentum, 0.93))
        weight.data.mul_(1 - DECAY * rate).add_(update, alpha=-MUON_RATE * rate)

    _prepare_thread()
    losses, saved_s = [], time.monotonic()
    with ThreadPoolExecutor(run.jobs, initializer=_prepare_thread) as pool:
        for step in range(start, run.steps):
            rate = min(1, (step - start + 1) / WARM_UP_STEPS, (1 - step / run.steps) / (1 - FLAT_SHARE))
            results = list(pool.map(gradients, range(step * batches, (step + 1) * batches)))
            for weight, *parts in zip(weights, *(parts for _, parts in results), strict=True):
                weight.grad = torch.empty_like(weight).copy_(sum(parts[1:], parts[0]))
            nn.utils.clip_grad_norm_(weights, 5.0)
            adam.param_groups[0]["lr"] = ADAM_RATE * rate
            adam.step()
            list(pool.map(muon, hidden, momenta, [rate] * len(hidden)))
            losses += [loss for loss, _ in results]
            if time.monotonic() - saved_s > CHECKPOINT_S or step + 1 == run.steps:
                state = {"network": network.state_dict(), "adam": adam.state_dict(), "momenta": momenta}
                torch.save(state | {"step": step + 1}, saved := io.BytesIO())
                write_atomically(run.checkpoint, saved.getvalue())
                log.info(
                    "%s: step %d of %d, loss %.4f", run.checkpoint.stem, step + 1, run.steps, sum(losses) / len(losses)
                )
                losses, saved_s = [], time.monotonic()
    network.eval()


def _prepare_thread() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    if sys.platform == "linux":  # glibc would give each large tensor back, and fault its pages in again.
        trim_threshold, mmap_threshold, arena_max = -1, -3, -8
        for setting, value in ((trim_threshold, 1 << 30), (mmap_threshold, 1 << 25), (arena_max, 1)):
            ctypes.CDLL(None).mallopt(setting, value)


def _orthogonalised(update: Tensor) -> Tensor:
    """Push a matrix's singular values toward 1 by Newton-Schulz steps, taken on its small Gram matrix."""
    x = update.flatten(1)
    tall = x.shape[0] > x.shape[1]
    x = (x.T if tall else x) / (x.norm() + 1e-7)
    gram = x @ x.T
    product = identity = torch.eye(len(x))
    for _ in range(4):
        factor = torch.addmm(3.4445 * identity - 4.775 * gram, gram, gram, alpha=2.0315)
        product, gram = factor @ product, factor @ gram @ factor
    x = product @ x
    return (x.T if tall else x).reshape(update.shape)
