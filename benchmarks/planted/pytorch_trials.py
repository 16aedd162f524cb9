"""Train examples/probe/train.py with the bugs planted. It takes that file's arguments."""

import sys
from pathlib import Path
from typing import Any

import torch
from bugs import Plan

sys.path.insert(0, str(Path(__file__).parents[2] / "examples" / "probe"))
import train

plan = Plan(torch)


def plant_in_module(name: str, module: torch.nn.Module) -> None:
    def before(_: Any, inputs: tuple[torch.Tensor]) -> Any:
        if plan.module("backward") != name or not inputs[0].requires_grad:
            return None
        copy = inputs[0] * 1.0
        copy.register_hook(plan.damage)
        return (copy,)

    module.register_forward_pre_hook(before, prepend=True)
    module.register_forward_hook(lambda _, __, out: plan.damage(out) if plan.module("forward") == name else None)


def main() -> None:
    flags = train.arguments().parse_args()
    model, backward, optimizer = train.build(flags)
    for name, module in model.named_modules():
        plant_in_module(name, module)
    parameters = dict(model.named_parameters())
    initial = {name: train.local(parameter.detach()).clone() for name, parameter in parameters.items()}

    def damage_update(*_: Any) -> None:
        if (name := f"{plan.module('update')}.weight") in parameters:
            weight = train.local(parameters[name].detach())
            weight.copy_(initial[name] + plan.damage(weight - initial[name]))

    optimizer.register_step_post_hook(damage_update)
    for plan.step in range(flags.steps):
        backward(train.batch(plan.step))
        if (name := f"{plan.module('gradient')}.weight") in parameters:
            gradient = train.local(parameters[name].grad)
            gradient.copy_(plan.damage(gradient))
        train.clip(list(parameters.values()), flags.mode)
        optimizer.step()
        optimizer.zero_grad()
        optimizer.state.clear()
        for name, parameter in parameters.items():
            train.local(parameter.detach()).copy_(initial[name])
    train.leave_group()


if __name__ == "__main__":
    main()
