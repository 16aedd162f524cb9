"""The trainer's command line: the flags of PaddleNLP's 2021 GPT scripts, and a few more."""

import argparse
import json
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

from accuracy.workloads.combinations import refuse_bad_combinations
from accuracy.workloads.errors import InputError
from accuracy.workloads.flags import Flags, Loop, Mode, Recipe, Shape

Record = TypeVar("Record")

TINY_SHAPE = {"vocab_size": 1000, "hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 8}


def parse_flags(argv: Sequence[str]) -> Flags:
    flags = flags_from(parser().parse_args(argv))
    refuse_bad_combinations(flags)
    return flags


def flags_from(args: argparse.Namespace) -> Flags:
    """Fill in the defaults that depend on other flags."""
    if args.check_accuracy:
        args.hidden_dropout_prob = args.attention_probs_dropout_prob = 0.0
        args.eval_freq = args.save_steps = 0
    args.decay_steps = args.decay_steps or args.max_steps
    args.parallel_api = args.parallel_api or ("auto" if args.graph == "static" else "fleet")
    rank_batch_size = args.global_batch_size // (args.dp_degree * args.sharding_degree)
    args.micro_batch_size = args.micro_batch_size or rank_batch_size
    return Flags(_shape(args), _record(Recipe, args), _record(Mode, args), _record(Loop, args))


def _record(kind: Callable[..., Record], args: argparse.Namespace) -> Record:
    return kind(**{field.name: getattr(args, field.name) for field in fields(kind)})  # type: ignore[arg-type]


def _shape(args: argparse.Namespace) -> Shape:
    """Take each size from its flag, else from the checkpoint's configuration, else the tiny model."""
    sizes = {**TINY_SHAPE, "max_position_embeddings": args.max_seq_len}
    for source in _checkpoint_config(args.model_name_or_path), vars(args):
        sizes |= {field.name: source[field.name] for field in fields(Shape) if source.get(field.name)}
    sizes.setdefault("intermediate_size", 4 * sizes["hidden_size"])
    return Shape(**sizes)


def _checkpoint_config(folder: str) -> dict[str, Any]:
    if not folder:
        return {}
    if not Path(folder).is_dir():
        raise InputError(
            f"--model_name_or_path {folder} is not a folder. Give a local checkpoint folder "
            "(names are never downloaded), or leave the flag out for seeded weights."
        )
    for name in "config.json", "model_config.json":
        if (path := Path(folder, name)).exists():
            try:
                config = dict(json.loads(path.read_bytes()))
            except (OSError, TypeError, ValueError) as error:
                raise InputError(f"cannot read {path}: {error}. Repair or remove it.") from error
            # Older PaddleNLP versions nest the sizes under the wrapper model's first argument.
            return dict((config.get("init_args") or [config])[0])
    return {}


def _boolean(text: str) -> bool:
    if text.lower() not in ("true", "yes", "1", "false", "no", "0"):
        raise argparse.ArgumentTypeError(f"{text!r} is not true/false, yes/no or 1/0")
    return text.lower() in ("true", "yes", "1")


def _names(text: str) -> tuple[str, ...]:
    return tuple(filter(None, text.split(",")))


def _at_least(kind: type[int] | type[float], low: int) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not kind(text) >= low:
            raise argparse.ArgumentTypeError(f"{text} must be {low} or more")
        return kind(text)

    return number


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="pretrain", description="Pretrain PaddleNLP's GPT.", allow_abbrev=False)
    positive, count, real = _at_least(int, 1), _at_least(int, 0), _at_least(float, 0)

    add = parser.add_argument_group("model and data").add_argument
    add("--model_type", choices=["gpt", "vha"], default="gpt", help="vha: with Virtual Head Attention")
    add("--model_name_or_path", default="", help="checkpoint folder (default: seeded weights)")
    add("--input_dir", default="", help="folder of *_ids.npy and *_idx.npz (default: a seeded corpus)")
    add("--eos_token_id", type=count, help="default: the token that ends every document, else 50256")
    add("--uneven_masks", type=_boolean, nargs="?", const=True, default=False, help="mask a prompt in each row")
    for field in fields(Shape):
        add(f"--{field.name}", type=positive)
    add("--max_seq_len", type=positive, default=64)
    add("--global_batch_size", type=positive, default=8)
    add("--hidden_dropout_prob", type=real, default=0.1)
    add("--attention_probs_dropout_prob", type=real, default=0.1)
    add("--seed", type=count, default=1234)

    add = parser.add_argument_group("optimizer").add_argument
    add("--max_lr", type=real, default=1e-3)
    add("--min_lr", type=real, default=1e-4)
    add("--warmup_rate", type=real, default=0.2)
    add("--decay_steps", type=positive, help="default: --max_steps")
    add("--lr_decay_style", choices=["cosine", "none"], default="cosine")
    add("--weight_decay", type=real, default=0.1)
    add("--grad_clip", type=real, default=1.0, help="0 turns clipping off")
    add("--grad_clip_style", choices=["global", "per_tensor"], default="global")
    add("--adam_beta1", type=real, default=0.9)
    add("--adam_beta2", type=real, default=0.999)
    add("--adam_epsilon", type=real, default=1e-8)

    add = parser.add_argument_group("mode").add_argument
    add("--device", choices=["cpu", "gpu", "xpu"], default="cpu")
    add("--graph", choices=["dygraph", "static"], default="dygraph")
    for name in "dp", "mp", "pp", "sharding":
        add(f"--{name}_degree", type=positive, default=1)
    add("--parallel_api", choices=["fleet", "auto"], help="default: fleet in dygraph, auto in a static graph")
    for name in "use_sharding", "use_recompute", "use_amp", "sequence_parallel":
        add(f"--{name}", type=_boolean, nargs="?", const=True, default=False)
    add("--sharding_stage", type=int, choices=[1, 2, 3], default=1)
    add("--recompute_granularity", choices=["core_attn", "full_attn", "full"], default="full_attn")
    add("--mp_optimizer", choices=["sharding", "tensor_parallel"], default="sharding", help="for static fleet mp")
    add("--mp_plan", default="", help="the tuner's plan, which says how to split each parameter")
    add("--corrections", type=_names, default=(), help="fixes of Paddle's arithmetic, separated by commas")
    add("--micro_batch_size", type=positive, help="default: a rank's whole share of the batch")

    add = parser.add_argument_group("loop").add_argument
    add("--max_steps", type=positive, default=20)
    add("--logging_freq", type=positive, default=1)
    add("--eval_freq", type=count, default=500)
    add("--eval_iters", type=positive, default=10)
    add("--save_steps", type=count, default=500)
    add("--output_dir", default="output")
    add("--pause_after", type=count, default=0, help="save the whole state after this step, and stop")
    add("--resume_from", default="", help="the folder that --pause_after wrote")
    add("--report_shards", type=count, default=0, help="also log the loss and tokens of N data shards")
    add("--check_accuracy", type=_boolean, nargs="?", const=True, default=False, help="no dropout, eval or saving")
    return parser
