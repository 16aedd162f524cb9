"""Stock Lightning, with its default bar or with wandb offline. It saves its own losses to own.json."""

import json
import sys
from pathlib import Path

import lightning
import torch


class Regression(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.Linear(4, 16), torch.nn.Tanh(), torch.nn.Linear(16, 1))
        self.losses = []

    def training_step(self, batch):
        loss = self.validation_step(batch)
        self.log("train_loss", loss, prog_bar=True)
        self.losses.append(loss.item())
        return loss

    def validation_step(self, batch):
        return (self.layers(batch) - batch.sum(1, keepdim=True)).square().mean()

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters(), 0.01)


lightning.seed_everything(1)
model, batches = Regression(), torch.utils.data.DataLoader(torch.randn(48, 4), 8)
logger = lightning.pytorch.loggers.WandbLogger(offline=True) if "wandb" in sys.argv else False
options = {"accumulate_grad_batches": 2, "gradient_clip_val": 0.1, "enable_checkpointing": False}
lightning.Trainer(max_epochs=2, logger=logger, accelerator="cpu", **options).fit(model, batches, batches)
Path("own.json").write_text(json.dumps(model.losses))
