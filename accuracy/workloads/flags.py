"""The trainer's command line: the flags of PaddleNLP's 2021 GPT scripts, and a few more."""

import argparse
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

from accuracy.workloads.errors import InputError

Record = TypeVar("Record")

TINY_SHAPE = {"vocab_size": 1000, "hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 8}


@dataclass(frozen=True)
class Shape:
    """The size of the model, under the names of PaddleNLP's `GPTConfig`."""

    vocab_size: int
    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    intermediate_size: int
    max_position_embeddings: int


@dataclass(frozen=True)
class Recipe:
    """What decides the curve. Every mode of one recipe must give the same numbers."""

    model_name_or_path: str
    input_dir: str
    eos_token_id: int | None
    max_seq_len: int
    global_batch_size: int
    max_lr: float
    min_lr: float
    warmup_rate: float
    decay_steps: int
    lr_decay_style: str
    weight_decay: float
    grad_clip: float
    grad_clip_style: str
    adam_beta1: float
    adam_beta2: float
    adam_epsilon: float
    hidden_dropout_prob: float
    attention_probs_dropout_prob: float
    seed: int


@dataclass(frozen=True)
class Mode:
    """How the work is split and executed."""

    device: str
    graph: str
    dp_degree: int
    mp_degree: int
    sharding_degree: int
    use_sharding: bool
    micro_batch_size: int

    @property
    def data_shards(self) -> int:
        return self.dp_degree * self.sharding_degree

    @property
    def ranks(self) -> int:
        return self.data_shards * self.mp_degree


@dataclass(frozen=True)
class Loop:
    """How long to train and what to do between steps. A frequency of 0 means never."""

    max_steps: int
    logging_freq: int
    eval_freq: int
    eval_iters: int
    save_steps: int
    output_dir: str
    report_shards: int


@dataclass(frozen=True)
class Flags:
    shape: Shape
    recipe: Recipe
    mode: Mode
    loop: Loop


def parse_flags(argv: Sequence[str]) -> Flags:
    args = _parser().parse_args(argv)
    for unsupported, asked in [
        ("--use_amp", args.use_amp),
        ("--use_recompute", args.use_recompute),
        ("--pp_degree above 1", args.pp_degree > 1),
    ]:
        if asked:
            raise InputError(f"this trainer does not support {unsupported}; leave the flag out")
    if args.check_accuracy:
        args.hidden_dropout_prob = args.attention_probs_dropout_prob = 0.0
        args.eval_freq = args.save_steps = 0
    args.decay_steps = args.decay_steps or args.max_steps
    rank_batch_size = args.global_batch_size // (args.dp_degree * args.sharding_degree)
    args.micro_batch_size = args.micro_batch_size or rank_batch_size
    flags = Flags(_shape(args), _record(Recipe, args), _record(Mode, args), _record(Loop, args))
    _validate(flags)
    return flags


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


def _validate(flags: Flags) -> None:
    shape, recipe, mode = flags.shape, flags.recipe, flags.mode
    degrees = [mode.dp_degree, mode.mp_degree, mode.sharding_degree]
    rows = mode.micro_batch_size * mode.data_shards
    problems = {
        "set only one of --dp_degree, --mp_degree and --sharding_degree above 1": (
            sum(degree > 1 for degree in degrees) > 1
        ),
        "--mp_degree and --use_sharding need --graph static": (
            mode.graph == "dygraph" and (mode.mp_degree > 1 or mode.use_sharding)
        ),
        "--use_sharding needs --sharding_degree above 1": mode.use_sharding and mode.sharding_degree == 1,
        f"--global_batch_size must be a multiple of --micro_batch_size times {mode.data_shards} data shards": (
            rows == 0 or recipe.global_batch_size % rows != 0
        ),
        "a static run does not accumulate gradients; leave --micro_batch_size out": (
            mode.graph == "static" and rows != recipe.global_batch_size
        ),
        "--report_shards needs a single-card dygraph run and no more shards than rows in a batch": (
            flags.loop.report_shards > 0
            and (mode.graph == "static" or mode.ranks > 1 or flags.loop.report_shards > rows)
        ),
        f"--max_seq_len must be at most the model's {shape.max_position_embeddings} positions": (
            recipe.max_seq_len > shape.max_position_embeddings
        ),
        "--hidden_size must be a multiple of --num_attention_heads": (
            shape.hidden_size % shape.num_attention_heads != 0
        ),
        "the vocabulary, heads and intermediate size must be multiples of --mp_degree": any(
            size % mode.mp_degree for size in (shape.vocab_size, shape.num_attention_heads, shape.intermediate_size)
        ),
    }
    for remedy, found in problems.items():
        if found:
            raise InputError(remedy)


def _boolean(text: str) -> bool:
    if text.lower() not in ("true", "yes", "1", "false", "no", "0"):
        raise argparse.ArgumentTypeError(f"{text!r} is not true/false, yes/no or 1/0")
    return text.lower() in ("true", "yes", "1")


def _at_least(kind: type[int] | type[float], low: int) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not kind(text) >= low:
            raise argparse.ArgumentTypeError(f"{text} must be {low} or more")
        return kind(text)

    return number


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="pretrain", description="Pretrain PaddleNLP's GPT.", allow_abbrev=False)
    positive, count, real = _at_least(int, 1), _at_least(int, 0), _at_least(float, 0)

    add = parser.add_argument_group("model and data").add_argument
    add("--model_type", choices=["gpt"], default="gpt")
    add("--model_name_or_path", default="", help="checkpoint folder (default: seeded weights)")
    add("--input_dir", default="", help="folder of *_ids.npy and *_idx.npz (default: a seeded corpus)")
    add("--eos_token_id", type=count, help="default: the token that ends every document, else 50256")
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
    for name in "sharding", "recompute", "amp":
        add(f"--use_{name}", type=_boolean, nargs="?", const=True, default=False)
    add("--micro_batch_size", type=positive, help="default: a rank's whole share of the batch")

    add = parser.add_argument_group("loop").add_argument
    add("--max_steps", type=positive, default=20)
    add("--logging_freq", type=positive, default=1)
    add("--eval_freq", type=count, default=500)
    add("--eval_iters", type=positive, default=10)
    add("--save_steps", type=count, default=500)
    add("--output_dir", default="output")
    add("--report_shards", type=count, default=0, help="also log the loss and tokens of N data shards")
    add("--check_accuracy", type=_boolean, nargs="?", const=True, default=False, help="no dropout, eval or saving")
    return parser
