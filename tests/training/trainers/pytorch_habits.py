"""A small language model, trained with good habits and with bad ones: `pytorch_habits.py FOLDER`.

A case is a set of words, and its folder is named after them.
"""

import copy
import sys
from functools import partial
from pathlib import Path

import torch
import torch.distributed.fsdp
from forks import train_in_forks
from torch import distributed, nn
from torch.nn import functional

STEPS, VOCABULARY, WIDTH, BATCH = 8, 24, 8, 8
ONE_RANK = """
plain chunked undivided undivided+printing printing hand_clip+undivided_after clip hand_clip rare_expert
frozen adapter warm_up teacher master_weights best_saved frozen_norm cloned_blocks gan overflow_at_end
untied eval_left_on eval_from_start ema_still ema_nan saved_nan stale_buffer saved_untrained dropped rate_ends
guard_skips rounded_norm left_out unused_layer never_cleared
decayed_norms other_momentum other_ema small_tensor_rate gan+small_tensor_rate chunked+wrong_backward
"""
TWO_RANKS = """
ddp fsdp fsdp+summed+printing by_hand in_optimizer ddp+printing fsdp+only_zeros ddp+dropout
ddp+bypassed by_hand+skips_norm by_hand+other_start ddp+same_batch ddp+dropout+same_seed fsdp+early_forward
"""
FINGERPRINTED = ("plain", "chunked+wrong_backward", "undivided", "gan", "gan+small_tensor_rate")


class Model(nn.Module):
    def __init__(self, case):
        super().__init__()
        self.words, self.norm = nn.Embedding(VOCABULARY, WIDTH), nn.LayerNorm(WIDTH)
        self.mix = nn.Linear(WIDTH, WIDTH)
        self.drop = nn.Dropout(0.1 if case & {"dropout", "eval_from_start", "frozen_norm"} else 0.0)
        self.head = nn.Linear(WIDTH, VOCABULARY, bias=False)
        self.head.weight = nn.Parameter(self.words.weight.detach().clone()) if "untied" in case else self.words.weight
        self.register_buffer("average", torch.zeros(WIDTH))
        self.extras = nn.ModuleList()
        if case & {"rare_expert", "unused_layer", "cloned_blocks"}:
            self.extras.extend(copy.deepcopy(self.mix) for _ in range(2))
        if "adapter" in case:
            self.requires_grad_(False)
            self.extras.append(nn.Sequential(nn.Linear(WIDTH, 2, bias=False), nn.Linear(2, WIDTH, bias=False)))
            nn.init.zeros_(self.extras[0][1].weight)
        self.case, self.calls = case, 0

    def hidden(self, tokens):
        self.calls += 1
        x = self.drop(self.mix(self.norm(self.words(tokens))))
        if "rare_expert" in self.case:
            return x + self.extras[0](x) if self.calls % 3 == 1 else x
        for extra in self.extras[:1] if "unused_layer" in self.case else self.extras:
            x = x + extra(x)
        return x

    def forward(self, tokens, with_head=True):
        return self.head(self.hidden(tokens)) if with_head else self.hidden(tokens)


class Averaging(torch.optim.AdamW):
    def step(self):
        average_gradients(self.param_groups[0]["params"] + self.param_groups[1]["params"])
        super().step()


def average_gradients(parameters):
    for parameter in parameters:
        distributed.all_reduce(parameter.grad)
        parameter.grad /= 2


def summed_loss(logits, labels):
    return functional.cross_entropy(logits.flatten(0, 1), labels.flatten(), reduction="sum")


def build(case, rank):
    torch.manual_seed(rank if "other_start" in case else 0)
    model = called = Model(case)
    if "frozen" in case:
        model.mix.requires_grad_(False)
    if "only_zeros" in case:
        model.requires_grad_(False).mix.requires_grad_(True)
        nn.init.zeros_(model.mix.weight), nn.init.zeros_(model.mix.bias)
    if "wrong_backward" in case:
        model.mix.register_full_backward_hook(lambda _, gradients, __: (gradients[0] * 1.05,))
    if "ddp" in case:
        wrapper = nn.parallel.DistributedDataParallel(model)
        called = model if "bypassed" in case else wrapper
        model.wrapper = [wrapper]
    if "fsdp" in case:
        distributed.fsdp.fully_shard(model, mesh=distributed.init_device_mesh("cpu", (2,)))
    if "summed" in case:
        model.set_gradient_divide_factor(1.0), model.set_force_sum_reduction_for_comms(True)
    if "early_forward" in case:
        torch.no_grad()(model)(torch.zeros(1, 1, dtype=torch.long))
    model.train("eval_from_start" not in case)
    model.drop.train(model.training and "frozen_norm" not in case)
    torch.manual_seed(0 if "same_seed" in case else rank)
    return model, called


def optimizer_of(case, named):
    matrices = [weight for name, weight in named.items() if weight.ndim > 1]
    vectors = [
        weight for name, weight in named.items() if weight.ndim == 1 and not ("left_out" in case and "mix" in name)
    ]
    rate = 0.00101 if "small_tensor_rate" in case and "gan" not in case else 0.001
    groups = [{"params": matrices}, {"params": vectors, "lr": rate, "weight_decay": 0.01 * ("decayed_norms" in case)}]
    return (Averaging if "in_optimizer" in case else torch.optim.AdamW)(groups, 0.001)


def backward(case, model, called, tokens, labels):
    """Leave the gradient of the mean loss, and return the loss that such a trainer would print."""
    count = labels.numel()
    if "chunked" in case:
        hidden = called(tokens, with_head=False)
        cut = hidden.detach().requires_grad_()
        for part, part_labels in zip(cut.chunk(2), labels.chunk(2), strict=True):
            (summed_loss(model.head(part), part_labels) / count).backward()
        (hidden * cut.grad).sum().backward()
        return None
    if case & {"undivided", "undivided_after"}:
        losses = [summed_loss(called(x), y) / y.numel() for x, y in zip(tokens.chunk(4), labels.chunk(4), strict=True)]
        for loss in losses:
            (loss if "undivided" in case else loss / 4).backward()
        for weight in model.parameters() if "undivided" in case else ():
            weight.grad /= 4
        return sum(losses).item() / 4
    (loss := summed_loss(called(tokens), labels) / (2 * count if "summed" in case else count)).backward()
    if "summed" in case:
        distributed.all_reduce(loss := loss.detach())
    return loss.item()


def before_update(case, model, step):
    if "by_hand" in case:
        average_gradients(w for name, w in model.named_parameters() if not ("skips_norm" in case and "norm" in name))
    if "clip" in case:
        nn.utils.clip_grad_norm_(model.parameters(), 0.1)
    if "hand_clip" in case:
        norm = torch.cat([weight.grad.flatten() for weight in model.parameters()]).norm()
        for weight in model.parameters():
            weight.grad *= 0.1 / (norm + 1e-6)
    if "dropped" in case and step > 4:
        model.zero_grad()


@torch.no_grad()
def after_update(case, model, ema, step):
    if "rounded_norm" in case:
        model.norm.weight.copy_(model.norm.weight.bfloat16())
    if "stale_buffer" in case:
        model.average = model.average + 0.1
    else:
        model.average.lerp_(torch.ones(WIDTH), 0.2 if "other_momentum" in case else 0.1)
    share = float("nan") if "ema_nan" in case and step == STEPS else 0.011 if "other_ema" in case else 0.01
    for average, weight in (
        zip(ema.parameters(), model.parameters(), strict=True) if ema and "ema_still" not in case else ()
    ):
        average.lerp_(weight, share)
    if step == 4 and "fsdp" not in case:
        modes = {module: module.training for module in model.modules()}
        model.eval()
        for module, mode in modes.items() if "eval_left_on" not in case else ():
            module.training = mode


def train(case):
    rank, ranks = (distributed.get_rank(), 2) if distributed.is_initialized() else (0, 1)
    model, called = build(case, rank)
    ema = copy.deepcopy(model).requires_grad_(False) if ranks == 1 else None
    teacher = copy.deepcopy(model).eval() if "teacher" in case else None
    named = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    masters = (
        {name: weight.detach().clone().requires_grad_() for name, weight in named.items()}
        if "master_weights" in case
        else {}
    )
    optimizer = optimizer_of(case, masters or named)
    rates = {"warm_up": lambda step: step / 1000, "rate_ends": lambda step: float(step < 3)}
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, next((rates[word] for word in case if word in rates), lambda _: 1.0)
    )
    saved = {"model": copy.deepcopy(model.state_dict()) if "saved_untrained" in case else model.state_dict()}
    for step in range(1, STEPS + 1):
        tokens = torch.randint(VOCABULARY, (BATCH, 5), generator=torch.Generator().manual_seed(step))
        tokens = tokens.chunk(ranks)[0 if "same_batch" in case else rank]
        if teacher:
            torch.no_grad()(teacher)(tokens)
        loss = backward(case, model, called, tokens, (3 * tokens + 1) % VOCABULARY)
        before_update(case, model, step)
        for name, master in masters.items():
            master.grad = named[name].grad.clone()
        if not ("guard_skips" in case and step > 4):
            optimizer.step()
        for name, master in masters.items():
            named[name].data.copy_(master)
        schedule.step()
        if "never_cleared" not in case:
            optimizer.zero_grad(set_to_none=step > 2), model.zero_grad(set_to_none=step > 2)
        after_update(case, model, ema, step)
        if "best_saved" in case and step == 3:
            saved["model"] = copy.deepcopy(model.state_dict())
        if "printing" in case and rank == 0:
            print(f"step={step} loss={loss:.4f}" + f" val_loss={1 / step:.4f}" * (step % 4 == 0))
    if ranks == 1:
        saved |= {
            "ema": ema.state_dict(),
            "teacher": teacher and teacher.state_dict(),
            "optimizer": optimizer.state_dict(),
        }
        torch.save(saved | {"shadow": [torch.full([WIDTH], float("nan"))] * ("saved_nan" in case)}, "checkpoint.pt")


def train_gan(case):
    torch.manual_seed(0)
    maker, critic = nn.Sequential(nn.Linear(2, 8), nn.Tanh(), nn.Linear(8, 2)), nn.Sequential(nn.Linear(2, 1))
    of_maker = torch.optim.Adam(maker.parameters(), 0.00101 if "small_tensor_rate" in case else 0.001)
    of_critic = torch.optim.Adam(critic.parameters(), 0.004)
    for _ in range(STEPS):
        made = maker(torch.randn(BATCH, 2))
        of_critic.zero_grad()
        (
            functional.softplus(-critic(torch.randn(BATCH, 2) + 1)) + functional.softplus(critic(made.detach()))
        ).mean().backward()
        of_critic.step()
        of_maker.zero_grad()
        functional.softplus(-critic(made)).mean().backward()
        of_maker.step()


def train_to_an_overflow(_):
    torch.manual_seed(0)
    model, scaler = nn.Linear(4, 4), torch.amp.GradScaler("cpu")
    optimizer = torch.optim.AdamW(model.parameters())
    for step in range(1, STEPS + 1):
        scaler.scale(model(torch.randn(BATCH, 4)).square().mean()).backward()
        model.bias.grad *= float("inf") if step == STEPS else 1.0
        scaler.step(optimizer), scaler.update(), optimizer.zero_grad()


for ranks, names in (1, ONE_RANK), (2, TWO_RANKS):
    for name in names.split():
        case = set(name.split("+"))
        loop = train_gan if "gan" in case else train_to_an_overflow if "overflow_at_end" in case else train
        train_in_forks(partial(loop, case), Path(sys.argv[1], name), ranks)
        if name in FINGERPRINTED:
            train_in_forks(partial(loop, case), Path(sys.argv[1], name, "fingerprints"), ranks, (1, 2))
