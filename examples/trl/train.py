"""TRL's SFT or DPO trainer with LoRA, on a tiny random Llama. It keeps TRL's learning rates and downloads nothing."""

import argparse
import os
import random
import tempfile

import torch
import trl
from datasets import Dataset
from peft import LoraConfig
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

STEPS, BATCH = 6, 4
SPECIAL = {"pad_token": "[pad]", "eos_token": "[end]", "unk_token": "[unknown]"}
WORDS = [f"word{number}" for number in range(45)]
METHODS = {
    "sft": (trl.SFTTrainer, trl.SFTConfig, ("prompt", "completion")),
    "dpo": (trl.DPOTrainer, trl.DPOConfig, ("prompt", "chosen", "rejected")),
}


def tokenizer() -> PreTrainedTokenizerFast:
    numbers = {word: number for number, word in enumerate([*SPECIAL.values(), *WORDS])}
    by_words = Tokenizer(models.WordLevel(numbers, SPECIAL["unk_token"]))
    by_words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return PreTrainedTokenizerFast(tokenizer_object=by_words, **SPECIAL)


def texts(columns: tuple[str, ...]) -> Dataset:
    """Their lengths differ, so each way of batching them pads them differently."""
    chance = random.Random(1)
    return Dataset.from_dict(
        {
            column: [f" {' '.join(chance.sample(WORDS, chance.randint(2, 8)))} " for _ in range(STEPS * BATCH)]
            for column in columns
        }
    )


def main(folder: str) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", choices=METHODS)
    parser.add_argument("--accumulate", type=int, default=1, help="the number of micro-batches")
    parser.add_argument("--checkpoint", action="store_true", help="recompute each layer in the backward pass")
    parser.add_argument("--bug", action="store_true", help="lose the weight decay, which DPO's loss hardly shows")
    flags = parser.parse_args()

    trainer_class, config_class, columns = METHODS[flags.method]
    config = config_class(
        output_dir=folder,
        max_steps=STEPS,
        per_device_train_batch_size=BATCH // flags.accumulate // int(os.environ.get("WORLD_SIZE", 1)),
        gradient_accumulation_steps=flags.accumulate,
        gradient_checkpointing=flags.checkpoint,
        weight_decay=0.0 if flags.bug else 0.1,
        use_cpu=True,
        bf16=False,
        logging_steps=1,
        save_strategy="no",
        report_to=[],
        disable_tqdm=True,
    )
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2}
    tokens = {"vocab_size": len(SPECIAL) + len(WORDS), "pad_token_id": 0, "eos_token_id": 1, "bos_token_id": None}
    trainer_class(
        model=LlamaForCausalLM(LlamaConfig(**sizes, **tokens)),
        args=config,
        train_dataset=texts(columns),
        processing_class=tokenizer(),
        peft_config=LoraConfig(r=4, target_modules=["q_proj", "v_proj"], task_type="CAUSAL_LM"),
    ).train()
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
