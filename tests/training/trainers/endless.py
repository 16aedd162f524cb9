"""A PyTorch trainer with no flag for its length. Each argument is a word that changes it."""

import itertools
import sys

import torch
from torch import nn

words = sys.argv[1:]
if "unseeded" not in words:
    torch.manual_seed(0)
model = nn.Sequential(nn.Linear(4, 4, bias=False), nn.BatchNorm1d(4), nn.Linear(4, 1))
model.register_buffer("average", torch.zeros(4))
if "unused" in words:
    model.spare = nn.Parameter(torch.zeros(1))
optimizer = torch.optim.SGD(model.parameters(), 0.0 if "still" in words else 0.01)
for step in itertools.count(1):
    x = torch.randn(8, 4)
    output = model(x)
    cut = output.detach().requires_grad_() if "surrogate" in words else output
    (loss := (cut - x[:, :1]).square().mean()).backward()
    if "surrogate" in words:
        (output * cut.grad).sum().backward()
    optimizer.step()
    optimizer.zero_grad()
    model.average.lerp_(torch.ones(4), 0.11 if "momentum" in words else 0.1)
    if step % 3 == 0:
        print(f"step={step} loss={1 / step:.4f} val_loss={loss.item():.4f}")
