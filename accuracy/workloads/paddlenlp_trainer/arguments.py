"""Our flags as `TrainingArguments`. Making those also forms the groups of ranks."""

import argparse
import dataclasses
import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any
from unittest import mock

import paddle
from paddle.distributed import fleet, parallel_helper
from paddlenlp.trainer import TrainingArguments

from accuracy.workloads import device
from accuracy.workloads.cpu import trainer_groups
from accuracy.workloads.errors import require
from accuracy.workloads.flags import Flags
from accuracy.workloads.modes.expert_parallel import form_expert_groups

ROUTES = ("dygraph", "expert_parallel", "dygraph_fleet", "pipeline", "group_sharded")
SCHEDULES = {"cosine": "cosine", "linear": "linear", "paddle_polynomial": "polynomial", "none": "constant"}
# Sharding stage 3 leaves whole every parameter up to this size. Its default would cover all of a tiny model.
SEGMENT_SIZE = 256


def check(flags: Flags) -> None:
    recipe = flags.recipe
    require(
        flags.mode.route in ROUTES,
        "the Trainer is run in dygraph, with dp, mp, a pipeline, expert parallel or sharding. Change the mode's flags.",
    )
    require(recipe.lr_decay_style in SCHEDULES, f"for the Trainer, --lr_decay_style is one of {', '.join(SCHEDULES)}")
    require(recipe.grad_clip_style == "global", "the Trainer clips by the global norm; leave --grad_clip_style out")
    require(
        not recipe.use_amp or recipe.amp_level != "O0" or recipe.amp_dtype == "bfloat16",
        "the Trainer has no --amp_level O0 in float16; use O1 or O2",
    )


def training_arguments(flags: Flags, args: argparse.Namespace) -> Any:
    settings = _settings(flags) | _saving(args) | further_settings(args.trainer)
    if args.rows == "short":
        # With this many, each layout splits the short batch among its ranks, and none among its micro-batches.
        size = flags.recipe.global_batch_size // flags.mode.data_shards // 2
        settings |= {f"per_device_{use}_batch_size": size for use in ("train", "eval")}
        settings["gradient_accumulation_steps"] = 2
    if flags.mode.use_expert_parallel:
        form_expert_groups(flags)
    if flags.mode.route in ("dygraph", "expert_parallel"):
        return TrainingArguments(**settings)
    return starting_fleet(settings)


def starting_fleet(settings: Mapping[str, Any]) -> Any:
    """Return `TrainingArguments`. By themselves they start fleet only if the ranks have not met, and ours have."""
    sharding = paddle.distributed.sharding
    sharding.group_sharded_parallel = partial(sharding.group_sharded_parallel, segment_size=SEGMENT_SIZE)
    start_fleet = fleet.init

    def start_after_all(*args: Any, strategy: Any, **kwargs: Any) -> Any:
        not_met.stop()
        if device.on_cpu():
            trainer_groups.install(strategy)
        return start_fleet(*args, strategy=strategy, **kwargs)

    not_met = mock.patch.object(parallel_helper, "_is_parallel_ctx_initialized", return_value=False)
    not_met.start()
    with mock.patch.object(fleet, "init", start_after_all):
        return TrainingArguments(**settings)


def further_settings(given: Sequence[str]) -> dict[str, Any]:
    """Read each `--trainer NAME=VALUE`. A value is JSON or a word, and the words of a `..._config` add up."""
    known = {field.name for field in dataclasses.fields(TrainingArguments)}
    settings: dict[str, Any] = {}
    for name, _, text in (setting.partition("=") for setting in given):
        require(
            name in known and bool(text), f"--trainer takes NAME=VALUE for a field of TrainingArguments, not {name!r}"
        )
        if name.endswith("_config"):
            settings[name] = f"{settings.get(name, '')} {text}".strip()
            continue
        try:
            settings[name] = json.loads(text)
        except ValueError:
            settings[name] = text
    return settings


def _settings(flags: Flags) -> dict[str, Any]:
    """The flags under the names of `TrainingArguments`."""
    recipe, mode = flags.recipe, flags.mode
    return {
        "device": mode.device,
        "seed": recipe.seed,
        "max_steps": flags.loop.max_steps,
        "per_device_train_batch_size": mode.micro_batch_size,
        "per_device_eval_batch_size": mode.micro_batch_size,
        "gradient_accumulation_steps": flags.micro_batches,
        "learning_rate": recipe.max_lr,
        "lr_end": recipe.min_lr,
        "lr_scheduler_type": SCHEDULES[recipe.lr_decay_style],
        "warmup_ratio": recipe.warmup_rate,
        "weight_decay": recipe.weight_decay,
        "max_grad_norm": recipe.grad_clip,
        "adam_beta1": recipe.adam_beta1,
        "adam_beta2": recipe.adam_beta2,
        "adam_epsilon": recipe.adam_epsilon,
        "fp16": recipe.use_amp and recipe.amp_dtype == "float16",
        "bf16": recipe.use_amp and recipe.amp_dtype == "bfloat16",
        "fp16_opt_level": recipe.amp_level,
        "scale_loss": recipe.scale_loss,
        "amp_master_grad": mode.main_grad,
        "recompute": mode.use_recompute,
        "tensor_parallel_degree": mode.mp_degree,
        "sequence_parallel": mode.sequence_parallel,
        "pipeline_parallel_degree": mode.pp_degree,
        "sharding": f"stage{mode.sharding_stage}" if mode.shards_state else "",
        "sharding_parallel_degree": mode.sharding_degree if mode.shards_state else -1,
        "use_expert_parallel": mode.use_expert_parallel,
        "logging_steps": 1,
        "evaluation_strategy": "steps",
        "disable_tqdm": True,
        "report_to": "none",
    }


def _saving(args: argparse.Namespace) -> dict[str, Any]:
    return {
        "output_dir": args.output_dir,
        "save_strategy": "steps" if args.stop_after else "no",
        "save_steps": args.stop_after,
        "unified_checkpoint": not args.plain_checkpoint,
    }
