"""A tiny GPT in one of PyTorch's ways of training, on CPU. It prints nothing, and knows nothing of the probe.

python train.py single
torchrun --nproc-per-node 2 --master-addr 127.0.0.1 train.py fsdp2 --bug
"""

import argparse
import os
from collections.abc import Callable

import torch
from torch import distributed, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

MODES = ("single", "ddp", "ddp_strided", "fsdp2", "tp", "sp", "pp")
BATCH, LENGTH, VOCABULARY, HEADS = 8, 32, 256, 4
RANK, RANKS = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.head_width = width // HEADS
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.q, self.k, self.v, self.out = (nn.Linear(width, width) for _ in range(4))
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        normed = self.norm1(x)
        q, k, v = (f(normed).unflatten(-1, (-1, self.head_width)).transpose(1, 2) for f in (self.q, self.k, self.v))
        x = x + self.out(functional.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2))
        return x + self.down(functional.gelu(self.up(self.norm2(x))))


class GPT(nn.Module):
    def __init__(self, width: int, layers: int, recomputes: bool) -> None:
        super().__init__()
        self.recomputes = recomputes
        self.words, self.positions = nn.Embedding(VOCABULARY, width), nn.Embedding(LENGTH, width)
        self.blocks = nn.ModuleDict({str(index): Block(width) for index in range(layers)})
        self.norm, self.head = nn.LayerNorm(width), nn.Linear(width, VOCABULARY, bias=False)
        for name, parameter in self.named_parameters():
            nn.init.normal_(parameter, 1.0 if "norm" in name and "weight" in name else 0.0, 0.02)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """A pipeline stage lacks the first layers or the last."""
        if self.words:
            x = self.words(x) + self.positions(torch.arange(LENGTH))
        for block in self.blocks.values():
            x = checkpoint(block, x, use_reentrant=False) if self.recomputes else block(x)
        return self.head(self.norm(x)) if self.head else x


def loss_of(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    return functional.cross_entropy(logits.flatten(0, 1).float(), labels.flatten())


def split_model(model: GPT, mode: str) -> nn.Module:
    """Return the module to call."""
    if mode.startswith("ddp"):
        return nn.parallel.DistributedDataParallel(model)
    if mode == "fsdp2":
        from torch.distributed.fsdp import fully_shard

        for module in (*model.blocks.values(), model):
            fully_shard(module, mesh=distributed.init_device_mesh("cpu", (RANKS,)))
    elif mode in ("tp", "sp"):
        split_tensors(model, by_sequence=mode == "sp")
    elif mode == "pp":
        for index in [index for index in model.blocks if int(index) * 2 // len(model.blocks) != RANK]:
            del model.blocks[index]
        for name in ("norm", "head") if RANK == 0 else ("words", "positions"):
            setattr(model, name, None)
    return model


def split_tensors(model: GPT, by_sequence: bool) -> None:
    from torch.distributed.tensor import Replicate, Shard, parallel

    between = Shard(1) if by_sequence else Replicate()
    plan = {f"blocks.*.{name}": parallel.ColwiseParallel(input_layouts=between) for name in ("q", "k", "v", "up")}
    plan |= {f"blocks.*.{name}": parallel.RowwiseParallel(output_layouts=between) for name in ("out", "down")}
    if by_sequence:
        for name in "blocks.*.norm1", "blocks.*.norm2", "norm":
            plan[name] = parallel.SequenceParallel(use_local_output=True)
        plan["blocks.0"] = parallel.PrepareModuleInput(
            input_layouts=Replicate(), desired_input_layouts=between, use_local_output=True
        )
        plan["head"] = parallel.ColwiseParallel(input_layouts=between, output_layouts=Replicate())
    parallel.parallelize_module(model, distributed.init_device_mesh("cpu", (RANKS,)), plan)


def backward_pass(model: nn.Module, mode: str, bf16: bool, micro_batch_count: int) -> Callable[[torch.Tensor], None]:
    """Return the function that takes the whole batch, and leaves this rank's gradients."""
    if mode == "pp":
        from torch.distributed.pipelining import PipelineStage, Schedule1F1B

        schedule = Schedule1F1B(
            PipelineStage(model, RANK, RANKS, torch.device("cpu")), 2 * micro_batch_count, loss_fn=loss_of
        )
        if RANK == 0:
            return lambda tokens: schedule.step(tokens[:, :-1].contiguous())
        return lambda tokens: schedule.step(target=tokens[:, 1:].contiguous())

    def run(tokens: torch.Tensor) -> None:
        if mode in ("ddp", "fsdp2", "ddp_strided"):
            tokens = tokens[RANK::RANKS] if mode == "ddp_strided" else tokens.chunk(RANKS)[RANK]
        micro_batches = tokens.chunk(micro_batch_count)
        for micro in micro_batches:
            with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
                loss = loss_of(model(micro[:, :-1]), micro[:, 1:])
            (loss / len(micro_batches)).backward()

    return run


def clip(parameters: list[nn.Parameter], mode: str) -> None:
    """PyTorch's own clip knows neither a pipeline nor a mix of split and whole parameters."""
    if mode not in ("tp", "sp", "pp"):
        nn.utils.clip_grad_norm_(parameters, 0.25)
        return
    squares = torch.zeros(())
    for parameter in parameters:
        placements = getattr(parameter, "placements", ())
        if placements:
            parameter.grad = parameter.grad.redistribute(placements=placements)
        is_split = mode == "pp" or any(placement.is_shard() for placement in placements)
        squares += local(parameter.grad).square().sum() / (1 if is_split else RANKS)
    distributed.all_reduce(squares)
    for parameter in parameters:
        local(parameter.grad).mul_((0.25 / (squares.sqrt() + 1e-6)).clamp(max=1))


def local(tensor: torch.Tensor) -> torch.Tensor:
    return getattr(tensor, "_local_tensor", tensor)


def batch(step: int) -> torch.Tensor:
    """Each sample counts upwards by 1 to 3, which a model can learn."""
    generator = torch.Generator().manual_seed(step)
    starts = torch.randint(VOCABULARY, (BATCH, 1), generator=generator)
    return (starts + torch.randint(1, 4, (BATCH, LENGTH + 1), generator=generator).cumsum(1)) % VOCABULARY


def plant_bug(model: GPT) -> None:
    """The last block's second norm hands back a gradient that is 3% too large."""
    if "1" in model.blocks:
        model.blocks["1"].norm2.register_full_backward_hook(lambda _, gradients, __: (gradients[0] * 1.03,))


def arguments() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=MODES)
    parser.add_argument("--steps", type=int, default=10)
    parser.add_argument("--width", type=int, default=64)
    parser.add_argument("--layers", type=int, default=2)
    parser.add_argument("--accumulate", type=int, default=1, help="the number of micro-batches")
    parser.add_argument("--checkpoint", action="store_true", help="recompute each block in the backward pass")
    parser.add_argument("--compile", action="store_true", help="compile each block")
    parser.add_argument("--bf16", action="store_true")
    parser.add_argument("--bug", action="store_true", help="plant a bug in every mode but `single`")
    return parser


def build(flags: argparse.Namespace) -> tuple[GPT, Callable[[torch.Tensor], None], torch.optim.Optimizer]:
    if RANKS > 1:
        distributed.init_process_group("gloo")
    torch.manual_seed(0)
    model = GPT(flags.width, flags.layers, recomputes=flags.checkpoint)
    if flags.bug and flags.mode != "single":
        plant_bug(model)
    for block in model.blocks.values() if flags.compile else ():
        block.compile(backend="aot_eager")
    backward = backward_pass(split_model(model, flags.mode), flags.mode, flags.bf16, flags.accumulate)
    return model, backward, torch.optim.AdamW(model.parameters(), 1e-3, weight_decay=0.1, foreach=False)


def leave_group() -> None:
    if RANKS > 1:
        distributed.barrier()
        distributed.destroy_process_group()


def main() -> None:
    flags = arguments().parse_args()
    model, backward, optimizer = build(flags)
    for step in range(1, flags.steps + 1):
        backward(batch(step))
        clip(list(model.parameters()), flags.mode)
        optimizer.step()
        optimizer.zero_grad()
    leave_group()


if __name__ == "__main__":
    main()
