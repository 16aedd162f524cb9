"""Small Paddle loops under the probe, each in a fork: `paddle_loops.py FOLDER`."""

import atexit
import copy
import os
import sys
from pathlib import Path

import paddle
from paddle import nn
from paddle.base import core

from accuracy.probe.paddle_adapter import attach
from accuracy.probe.recorder import Orders


def pretend_a_gpu():
    """Only the two questions "is this a GPU?" are faked, so Paddle's own check of its argument still runs."""

    def is_asked_by(name):
        return sys._getframe(2).f_code.co_name == name

    core.Place.is_gpu_place = lambda _: is_asked_by("device_name")
    core.Place.gpu_device_id = lambda _: 0
    core.is_compiled_with_cuda = lambda: is_asked_by("get_device_properties")
    core.get_device_properties = lambda index: type("Properties", (), {"name": f"Pretended {index}"})


def train(case):
    paddle.seed(0)
    model = nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 4))
    ema = copy.deepcopy(model)
    optimizer = paddle.optimizer.AdamW(0.01, parameters=model.parameters())
    if case == "gpu":
        pretend_a_gpu()
    elif case == "group_rate":
        optimizer = paddle.optimizer.AdamW(0.01, parameters=[{"params": model.parameters(), "learning_rate": 0.1}])
    elif case == "l2_decay":
        optimizer = paddle.optimizer.Momentum(0.01, parameters=model.parameters(), weight_decay=0.5)
    elif case == "left_out":
        optimizer = paddle.optimizer.AdamW(0.01, parameters=model[2].parameters())
    for _ in range(4):
        model(paddle.randn([8, 4])).square().mean().backward()
        optimizer.step()
        if case != "never_cleared":
            optimizer.clear_grad()
        for average, weight in zip(ema.parameters(), model.parameters(), strict=True) if case != "ema_still" else ():
            average.set_value(0.9 * average + 0.1 * weight.detach())
    paddle.save({"model": model.state_dict(), "ema": ema.state_dict()}, "checkpoint.pdparams")


for case in "plain", "gpu", "group_rate", "l2_decay", "left_out", "never_cleared", "ema_still":
    if not (child := os.fork()):
        (folder := Path(sys.argv[1], case)).mkdir(parents=True)
        os.chdir(folder)
        atexit._clear()
        attach(paddle, Orders(folder / "probe"))
        train(case)
        atexit._run_exitfuncs()
        os._exit(0)
    if os.waitpid(child, 0)[1]:
        sys.exit(f"{case} failed")
