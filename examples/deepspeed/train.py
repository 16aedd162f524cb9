"""A tiny language model under DeepSpeed's ZeRO on CPU or, with no --stage, in plain PyTorch. It prints nothing."""

import argparse
import importlib
import os

import torch
from torch import nn
from torch.nn import functional

STEPS, BATCH, LENGTH, VOCABULARY, WIDTH, CLIP = 6, 8, 16, 101, 32, 0.5
RANK, RANKS = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.up, self.down = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(2 * WIDTH, WIDTH)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + self.down(functional.gelu(self.up(self.norm(x))))


def start_engine(model: nn.Module, optimizer: torch.optim.Optimizer, flags: argparse.Namespace) -> nn.Module:
    import deepspeed

    # On a CPU, DeepSpeed would compile collectives of its own. Those of gloo are enough.
    importlib.import_module("deepspeed.comm.torch").build_shm_op = lambda: None
    torch.distributed.init_process_group("gloo")
    config = {
        "train_batch_size": BATCH,
        "gradient_accumulation_steps": flags.accumulate,
        "gradient_clipping": CLIP,
        "zero_optimization": {"stage": flags.stage, "reduce_bucket_size": 4096, "allgather_bucket_size": 4096},
    }
    return deepspeed.initialize(model=model, optimizer=optimizer, config=config)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stage", type=int, choices=(0, 1, 2, 3))
    parser.add_argument("--accumulate", type=int, default=1, help="the number of micro-batches")
    parser.add_argument("--bug", action="store_true", help="under DeepSpeed, give one norm another epsilon")
    flags = parser.parse_args()

    torch.manual_seed(0)
    model = nn.Sequential(nn.Embedding(VOCABULARY, WIDTH), Block(), Block(), nn.Linear(WIDTH, VOCABULARY))
    matrices = [weight for weight in model.parameters() if weight.ndim > 1]
    vectors = [weight for weight in model.parameters() if weight.ndim == 1]
    optimizer = torch.optim.AdamW([{"params": matrices}, {"params": vectors, "weight_decay": 0.0}], 3e-3)
    engine = None if flags.stage is None else start_engine(model, optimizer, flags)
    if flags.bug and engine:
        model[2].norm.eps = 1e-2

    for _ in range(STEPS):
        for tokens in torch.randint(VOCABULARY, (BATCH, LENGTH)).chunk(RANKS)[RANK].chunk(flags.accumulate):
            logits = (engine or model)(tokens)
            loss = functional.cross_entropy(logits.flatten(0, 1), (3 * tokens.flatten() + 1) % VOCABULARY)
            if engine:
                engine.backward(loss)
                engine.step()
            else:
                (loss / flags.accumulate).backward()
        if not engine:
            nn.utils.clip_grad_norm_(model.parameters(), CLIP)
            optimizer.step()
            optimizer.zero_grad()
    if engine:
        torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main()
