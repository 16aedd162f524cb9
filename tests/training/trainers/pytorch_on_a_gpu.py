"""A PyTorch loop on a pretended GPU: `pytorch_on_a_gpu.py FOLDER`. Only the device is faked, and the probe is real."""

import json
import sys
import weakref
from pathlib import Path

import torch
from forks import train_in_forks
from torch import nn

STEPS = 5


def train(model=None, after_step=lambda: None):
    torch.manual_seed(0)
    model = model or nn.Sequential(nn.Embedding(16, 8), *(nn.Linear(8, 8) for _ in range(5)))
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    for _ in range(STEPS):
        for _ in range(2):
            model(torch.randint(16, (4, 3))).square().mean().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 0.1)
        optimizer.step()
        optimizer.zero_grad()
        after_step()


def called_by_the_probe():
    return "accuracy/probe" in sys._getframe(2).f_code.co_filename


def on_each_fetch(action):
    """These are the ways in which a number leaves a GPU, and each waits for it."""
    for name in "item", "tolist", "numpy", "__float__", "__int__", "__bool__":

        def fetch(tensor, stock=getattr(torch.Tensor, name)):  # noqa: B008
            if called_by_the_probe() and tensor.dtype != torch.uint8:  # A generator's state is kept on the host.
                action()
            return stock(tensor)

        setattr(torch.Tensor, name, fetch)


def tf32():
    torch.backends.fp32_precision = "tf32"
    torch.Tensor.is_cuda = property(lambda _: called_by_the_probe())
    train()


def fetches():
    counts = [0]
    on_each_fetch(lambda: counts.append(counts.pop() + 1))
    train(after_step=lambda: counts.append(0))
    Path("fetches.json").write_text(json.dumps(counts[:STEPS]))


def captured():
    """The steps after the first are captured. On a GPU, a fetch then ends the process."""
    steps = []
    torch.cuda.is_initialized = lambda: called_by_the_probe()
    torch.cuda.get_rng_state = torch.get_rng_state
    torch.cuda.is_current_stream_capturing = lambda: bool(steps)
    on_each_fetch(lambda: steps and sys.exit("a number was fetched during the capture"))
    train(after_step=lambda: steps.append(1))


def large_embedding():
    """Note the most float64 elements that the probe held at once."""
    held, peak, stock = [], [0], torch.Tensor.to

    def to(tensor, *args, **kwargs):
        result = stock(tensor, *args, **kwargs)
        if result.dtype == torch.float64:
            held[:] = [*(alive for alive in held if alive() is not None), weakref.ref(result)]
            peak[0] = max(peak[0], sum(alive().numel() for alive in held))
        return result

    torch.Tensor.to = to
    sys.modules["probe.arithmetic"].COPIED_ON_DEVICE = 0
    train(nn.Embedding(2**15, 2**7))
    Path("peak.json").write_text(json.dumps(peak[0] / 2**22))


for case in tf32, fetches, captured, large_embedding:
    train_in_forks(case, Path(sys.argv[1], case.__name__))
for case in tf32, large_embedding:
    train_in_forks(case, Path(sys.argv[1], f"{case.__name__}_fingerprints"), fingerprint_steps=(1,))
