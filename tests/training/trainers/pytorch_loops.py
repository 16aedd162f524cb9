"""Small PyTorch loops, each of which saves what it knows itself: `pytorch_loops.py FOLDER`."""

import json
import sys
import zlib
from functools import partial
from pathlib import Path

import torch
from forks import train_in_forks
from torch import nn

STEPS = 4
LOOPS = {}


def loop(function):
    LOOPS[function.__name__] = function
    return function


class Loop:
    def __init__(self, dtype=torch.float32):
        torch.manual_seed(0)
        layers = nn.Embedding(20, 8), nn.Linear(8, 16), nn.ReLU(inplace=True), nn.Dropout(0.1), nn.Linear(16, 1)
        self.model = nn.Sequential(*layers).to(dtype)
        self.optimizer = torch.optim.AdamW(self.model.parameters(), 0.01)
        self.rows, self.initial = [], self.model[1].weight.tolist()

    def loss(self, size=8):
        return nn.MSELoss()(self.model(torch.randint(20, (size, 5))).float(), torch.ones(size, 5, 1))

    def note(self, loss, scale=1.0):
        gradients = [one.grad.to_dense().double().flatten() for one in self.model.parameters() if one.grad is not None]
        norm = torch.cat(gradients).norm().item() / scale
        self.rows.append({"loss": loss.item(), "grad_norm": norm, "lr": self.optimizer.param_groups[0]["lr"]})

    def train(self, before_update=lambda: None, after_update=lambda: None):
        for _ in range(STEPS):
            self.model.zero_grad()
            (loss := self.loss()).backward()
            self.note(loss)
            before_update()
            self.optimizer.step()
            after_update()
        return self


@loop
def scheduled():
    run = Loop()
    return run.train(after_update=torch.optim.lr_scheduler.StepLR(run.optimizer, 1, 0.5).step)


@loop
def clipped():
    run = Loop()
    return run.train(lambda: nn.utils.clip_grad_norm_(run.model.parameters(), 0.01))


@loop
def clipped_by_hand():
    run = Loop()
    return run.train(lambda: [weight.grad.mul_(0.01 / run.rows[-1]["grad_norm"]) for weight in run.model.parameters()])


@loop
def evaluated():
    run = Loop()
    return run.train(after_update=torch.no_grad()(lambda: run.loss(3)))


@loop
def warmed_up():
    run = Loop()
    run.loss(3).backward()
    return run.train()


@loop
def primed():
    """Loaders of sharded checkpoints take a step on zeros, so that the optimizer has its state."""
    run = Loop()
    for one in run.model.parameters():
        one.grad = torch.zeros_like(one)
    run.optimizer.step()
    return run.train()


@loop
def primed_by_a_backward_pass():
    run = Loop()
    sum(one.sum() for one in run.model.parameters()).backward()
    run.optimizer.step()
    return run.train()


@loop
def partly_frozen():
    run = Loop()
    run.model[1].requires_grad_(False)
    return run.train()


@loop
def bfloat16():
    return Loop(torch.bfloat16).train()


@loop
def compiled():
    run = Loop()
    run.model = torch.compile(run.model, backend="eager", fullgraph=True)
    return run.train()


@loop
def two_optimizers():
    run = Loop()
    run.model[0].sparse = True
    run.optimizer = torch.optim.AdamW(run.model[1:].parameters(), 0.01)
    return run.train(after_update=torch.optim.SparseAdam(run.model[0].parameters(), 0.1).step)


class Container(torch.optim.Optimizer):
    """Like torchtitan's, it has all the parameters, and leaves the rate and the state to the optimizer inside."""

    def __init__(self, inner):
        super().__init__(inner.param_groups[0]["params"], {})
        self.inner = inner

    def step(self):
        self.inner.step()


@loop
def contained():
    run = Loop()
    container = Container(run.optimizer)
    for _ in range(STEPS):
        run.model.zero_grad()
        (loss := run.loss()).backward()
        run.note(loss)
        container.step()
    return run


@loop
def accumulated():
    run = Loop()
    for _ in range(STEPS):
        total = 0
        for _ in range(4):
            (loss := run.loss(2) / 4).backward()
            total += loss.double()
        run.note(total)
        run.optimizer.step()
        run.optimizer.zero_grad()
    return run


@loop
def with_closure():
    run = Loop()

    def closure():
        run.optimizer.zero_grad()
        (loss := run.loss()).backward()
        run.note(loss)

    for _ in range(STEPS):
        run.optimizer.step(closure)
    return run


class OwnScaler(torch.amp.GradScaler):
    """Like FSDP's ShardedGradScaler, it scales without calling its base class."""

    def scale(self, outputs):
        if self._scale is None:
            self._lazy_init_scale_growth_tracker(outputs.device)
        return outputs * self._scale


@loop
def scaled_by_a_subclass():
    return loss_scaled(OwnScaler)


@loop
def loss_scaled(kind=torch.amp.GradScaler):
    """The first steps overflow."""
    run, scaler = Loop(), kind("cpu", 2.0**17)
    for _ in range(STEPS):
        with torch.autocast("cpu", torch.float16):
            loss = run.loss()
        scaler.scale(loss).backward()
        run.note(loss, scaler.get_scale())
        scaler.step(run.optimizer)
        scaler.update()
        run.optimizer.zero_grad()
    return run


@loop
def loader_workers():
    run = Loop()
    for batch in torch.utils.data.DataLoader(torch.randint(20, (8 * STEPS, 5)), 8, num_workers=1):
        (loss := run.model(batch).square().mean()).backward()
        run.note(loss)
        run.optimizer.step()
        run.optimizer.zero_grad()
    return run


@loop
def line_search():
    run = Loop()
    optimizer = torch.optim.LBFGS(run.model.parameters(), max_iter=3)

    def closure():
        optimizer.zero_grad()
        (loss := run.loss()).backward()
        return loss

    optimizer.step(closure)
    return run


@loop
def optimizer_in_backward():
    run = Loop()
    for one in run.model.parameters():
        one.register_post_accumulate_grad_hook(lambda _, own=torch.optim.SGD([one], 0.1): own.step())  # noqa: B008
    run.loss().backward()
    return run


@loop
def no_optimizer():
    run = Loop()
    run.loss().backward()
    return run


def train_and_save(function, folder):
    run = function()
    weights = torch.cat([weight.detach().double().flatten() for weight in run.model.parameters()])
    saved = {"rows": run.rows, "initial": run.initial, "crc": zlib.crc32(weights.numpy().tobytes())}
    (folder / "own.json").write_text(json.dumps(saved))


for name, function in LOOPS.items():
    for way, steps in {"plain": None, "metrics": (), "fingerprints": (1, 2)}.items():
        folder = Path(sys.argv[1], name, way)
        train_in_forks(partial(train_and_save, function, folder), folder, fingerprint_steps=steps)
