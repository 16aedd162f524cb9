"""A tiny model under Hugging Face's stock `Trainer`. It knows nothing of the probe."""

import argparse
import os
import tempfile
from typing import Any

import torch
import transformers

STEPS, BATCH, LENGTH, VOCABULARY, SAMPLES = 16, 8, 32, 128, 48


def samples() -> list[dict[str, torch.Tensor]]:
    """Each counts upwards, after a prompt of its own length that has no loss. An epoch is six steps."""
    generator, rows = torch.Generator().manual_seed(0), []
    for _ in range(SAMPLES):
        tokens = torch.randint(1, 4, (LENGTH,), generator=generator).cumsum(0)
        tokens = (tokens + torch.randint(VOCABULARY, (1,), generator=generator)) % VOCABULARY
        prompt = torch.arange(LENGTH) < torch.randint(1, LENGTH - 4, (1,), generator=generator)
        rows.append({"input_ids": tokens, "labels": tokens.masked_fill(prompt, -100)})
    return rows


def build_model(family: str) -> torch.nn.Module:
    shape = {"vocab_size": VOCABULARY, "hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
    if family == "gpt2":
        no_dropout = {"resid_pdrop": 0.0, "embd_pdrop": 0.0, "attn_pdrop": 0.0}
        config = transformers.GPT2Config(**shape, **no_dropout, n_positions=LENGTH, use_cache=False)
    else:
        config = transformers.LlamaConfig(**shape, intermediate_size=128, use_cache=False)
    model = transformers.AutoModelForCausalLM.from_config(config)
    # Releases draw their initial weights in different orders.
    generator = torch.Generator().manual_seed(1)
    for _, weight in sorted(model.named_parameters()):
        if weight.dim() > 1:
            weight.data.normal_(0, 0.02, generator=generator)
    return model


class Pause(transformers.TrainerCallback):
    def __init__(self, step: int) -> None:
        self.step = step

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.global_step == self.step:
            control.should_save = control.should_training_stop = True


def build_trainer(flags: argparse.Namespace, folder: str, *callbacks: Any) -> transformers.Trainer:
    ranks = int(os.environ.get("WORLD_SIZE", 1))
    arguments = transformers.TrainingArguments(
        output_dir=folder,
        max_steps=STEPS,
        per_device_train_batch_size=BATCH // flags.accumulate // ranks,
        gradient_accumulation_steps=flags.accumulate,
        learning_rate=3e-3,
        weight_decay=0.1,
        optim="adamw_torch",
        logging_steps=1,
        save_strategy="no",
        report_to=[],
        use_cpu=True,
        ddp_backend="gloo" if ranks > 1 else None,
    )
    return transformers.Trainer(build_model(flags.model), arguments, train_dataset=samples(), callbacks=list(callbacks))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=["llama", "gpt2"], default="llama")
    parser.add_argument("--accumulate", type=int, default=1, help="micro-batches in a step")
    parser.add_argument("--pause", type=int, help="save after this step, and resume with a new Trainer")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if flags.pause:
            build_trainer(flags, folder, Pause(flags.pause)).train()
        build_trainer(flags, folder).train(f"{folder}/checkpoint-{flags.pause}" if flags.pause else None)


if __name__ == "__main__":
    main()
