"""A tiny GPT under PaddleNLP's Trainer. `--bug` gives every rank the same samples."""

import sys
import tempfile
from typing import Any

import numpy as np
import paddle
from paddlenlp.trainer import Trainer, TrainingArguments
from paddlenlp.transformers import GPTConfig, GPTForCausalLM

STEPS, BATCH, LENGTH, VOCABULARY = 20, 8, 32, 200


class Counting(paddle.io.Dataset):
    """Each sample counts upwards from some token, which a model can learn."""

    def __len__(self) -> int:
        return STEPS * BATCH

    def __getitem__(self, index: int) -> dict[str, Any]:
        tokens = (index * 37 + np.arange(LENGTH + 1)) % VOCABULARY
        return {"input_ids": tokens[:-1], "labels": tokens[1:]}


class InOrder(Trainer):
    """The Trainer shuffles differently for each number of ranks, and then no two modes see the same batches."""

    def _get_train_sampler(self) -> Any:
        rank = 0 if "--bug" in sys.argv else self.args.dataset_rank
        return paddle.io.DistributedBatchSampler(
            self.train_dataset, self.args.per_device_train_batch_size, self.args.dataset_world_size, rank, shuffle=False
        )


def main(output_dir: str) -> None:
    arguments = TrainingArguments(
        output_dir=output_dir,
        device="cpu",
        max_steps=STEPS,
        per_device_train_batch_size=BATCH // paddle.distributed.get_world_size(),
        learning_rate=1e-3,
        warmup_steps=4,
        weight_decay=0.1,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )
    paddle.seed(1)
    config = GPTConfig(
        vocab_size=VOCABULARY,
        hidden_size=64,
        num_hidden_layers=2,
        num_attention_heads=4,
        intermediate_size=256,
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
        use_fused_dropout_add=False,
        ignore_index=-100,
    )
    InOrder(GPTForCausalLM(config), args=arguments, train_dataset=Counting()).train()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
