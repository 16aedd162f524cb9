"""A tiny transformer in PyTorch, alone or under torchrun. `--bug` adds the ranks' gradients instead of averaging."""

import os
import sys

import torch
from torch import distributed, nn

STEPS, BATCH, LENGTH, VOCABULARY, WIDTH = 30, 8, 32, 200, 64


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(VOCABULARY, WIDTH)
        self.layer = nn.TransformerEncoderLayer(WIDTH, 4, 4 * WIDTH, dropout=0.0, batch_first=True)
        self.head = nn.Linear(WIDTH, VOCABULARY)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        mask = nn.Transformer.generate_square_subsequent_mask(LENGTH)
        return self.head(self.layer(self.embedding(tokens), mask))


def main() -> None:
    rank, ranks = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    torch.manual_seed(1)
    model: nn.Module = Model()
    if ranks > 1:
        distributed.init_process_group("gloo")
        model = nn.parallel.DistributedDataParallel(model)
    if rank == 0:
        say(f"env device=cpu\nenv torch={torch.__version__}")
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, STEPS)

    for step in range(1, STEPS + 1):
        # Every mode draws the same global batch, and takes its share.
        starts = torch.randint(VOCABULARY, (BATCH, 1), generator=torch.Generator().manual_seed(step))
        tokens = ((starts + torch.arange(LENGTH + 1)) % VOCABULARY).chunk(ranks)[rank]
        loss = nn.functional.cross_entropy(model(tokens[:, :-1]).flatten(0, 1), tokens[:, 1:].flatten())
        (loss * ranks if "--bug" in sys.argv else loss).backward()
        norm = nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        weights = sum(parameter.double().sum().item() for parameter in model.parameters())
        say(
            f"[rank {rank}] step={step} loss={loss.item():.9f} lr={schedule.get_last_lr()[0]:.6e} "
            f"grad_norm={norm:.9f} weight_sum={weights:.9f}"
        )
        schedule.step()
    if ranks > 1:
        distributed.destroy_process_group()


def say(line: str) -> None:
    """In one write, so that the ranks' lines cannot mix."""
    sys.stdout.write(f"{line}\n")


if __name__ == "__main__":
    main()
