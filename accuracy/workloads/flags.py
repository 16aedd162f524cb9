"""The trainer's flags: those of PaddleNLP's GPT scripts of 2021, and more.

Each field of a record is one flag, and a record refuses values that cannot be honoured. What a model
family cannot do is checked by that family, in `models/`.
"""

import argparse
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from accuracy.workloads.errors import InputError, require
from accuracy.workloads.models.records import RECORDS

MODEL_TYPES = sorted(RECORDS)
SCHEDULES = ("cosine", "none", "linear", "linear_to_zero", "cosine_wave", "paddle_cosine", "paddle_polynomial")
AMP_LEVELS = ("O0", "O1", "O2")
AMP_FLAGS = ("amp_level", "amp_dtype", "scale_loss", "incr_every_n_steps", "decr_every_n_nan_or_inf", "overflow_steps")
TINY_SHAPE = {"vocab_size": 1000, "hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 8}
# These routes leave the gradients unreduced until inside Paddle's optimizer, where only its global clip sees them.
NORM_FROM_CLIP_ONLY = ("dygraph_fleet", "group_sharded", "pipeline", "context", "expert_parallel", "static_fleet")
FLEET_DYGRAPH = ("dygraph_fleet", "pipeline", "context")


def flag(default: Any, about: str = "", *, least: int = 0, choices: Sequence[Any] = ()) -> Any:
    """Declare a flag. A default of None is worked out from other flags."""
    return field(default=default, metadata={"about": about, "least": least, "choices": choices})


@dataclass(frozen=True)
class Record:
    def __post_init__(self) -> None:
        for declared in fields(self):
            name, value = declared.name, getattr(self, declared.name)
            least, choices = declared.metadata["least"], declared.metadata["choices"]
            if choices:
                require(value in choices, f"--{name} is {value!r}; choose from {', '.join(map(repr, choices))}")
            elif isinstance(value, int | float):
                require(value >= least, f"--{name} is {value}, and must be {least} or more")
        self.check()

    def check(self) -> None:
        """Refuse values that contradict each other."""


@dataclass(frozen=True)
class Shape(Record):
    """The size of the model, under PaddleNLP's names. Default: the checkpoint's, else the tiny model's."""

    vocab_size: int = flag(None, least=1)
    hidden_size: int = flag(None, least=1)
    num_hidden_layers: int = flag(None, least=1)
    num_attention_heads: int = flag(None, least=1)
    intermediate_size: int = flag(None, least=1)
    max_position_embeddings: int = flag(None, least=1)

    def check(self) -> None:
        require(
            self.hidden_size % self.num_attention_heads == 0,
            "--hidden_size must be a multiple of --num_attention_heads",
        )


@dataclass(frozen=True)
class Recipe(Record):
    """What decides the curve. Every mode of one recipe must give the same numbers."""

    recipe_edition: int = flag(1, "raise it when a recipe is changed, so that an earlier truth is refused", least=1)
    model_type: str = flag("gpt", choices=MODEL_TYPES)
    model_name_or_path: str = flag("", "checkpoint folder (default: seeded weights)")
    model_options: str = flag("", "a JSON object of further keys of PaddleNLP's configuration")
    initializer_range: float = flag(0.02, "the deviation of the seeded weights")
    input_dir: str = flag("", "folder of token files (default: a seeded corpus)")
    eos_token_id: int | None = flag(None, "default: the token that ends every document, else 50256")
    uneven_masks: bool = flag(False, "leave a prompt out of each row's loss")
    whole_vocabulary: bool = flag(False, "the seeded corpus uses every token, not only the first 199")
    padded_rows: bool = flag(False, "pad the rows on both sides, and give the model an attention mask")
    loader_samples: int = flag(0, "draw batches from this many samples with Paddle's DataLoader")
    max_seq_len: int = flag(64, least=1)
    global_batch_size: int = flag(8, least=1)
    max_lr: float = flag(1e-3)
    min_lr: float = flag(1e-4)
    warmup_rate: float = flag(0.2)
    decay_steps: int = flag(None, "default: --max_steps", least=1)
    lr_decay_style: str = flag("cosine", choices=SCHEDULES)
    weight_decay: float = flag(0.1)
    grad_clip: float = flag(1.0, "0 turns clipping off")
    grad_clip_style: str = flag("global", choices=("global", "per_tensor"))
    adam_beta1: float = flag(0.9)
    adam_beta2: float = flag(0.999)
    adam_epsilon: float = flag(1e-8)
    hidden_dropout_prob: float = flag(0.1)
    attention_probs_dropout_prob: float = flag(0.1)
    dropout_seeds: str = flag("", "whose function seeds dropout", choices=("", "paddle", "paddlenlp"))
    use_amp: bool = flag(False)
    amp_level: str = flag("O1", "O0 only scales the loss; O2 keeps 16-bit weights", choices=AMP_LEVELS)
    amp_dtype: str = flag("float16", "bfloat16 needs no loss scale", choices=("float16", "bfloat16"))
    scale_loss: float = flag(32768.0, "the first loss scale", least=1)
    incr_every_n_steps: int = flag(1000, "good steps in a row that double the scale", least=1)
    decr_every_n_nan_or_inf: int = flag(1, "overflows in a row that halve the scale", least=1)
    overflow_steps: tuple[str, ...] = flag((), "steps in which a gradient of the last rank overflows")
    seed: int = flag(1234)

    def check(self) -> None:
        require(
            not self.loader_samples or self.global_batch_size % 2 == 0,
            "--loader_samples needs an even --global_batch_size, since two samplers share each batch",
        )
        for name in AMP_FLAGS:
            require(self.use_amp or getattr(self, name) == getattr(Recipe, name), f"--{name} needs --use_amp")
        if self.overflow_steps:
            require(all(map(str.isdigit, self.overflow_steps)), "--overflow_steps takes step numbers, as in 5,8")
            require(self.amp_dtype == "float16", "--overflow_steps needs the loss scale of --amp_dtype float16")


@dataclass(frozen=True)
class Mode(Record):
    """How the work is split and executed."""

    device: str = flag("cpu", choices=("cpu", "gpu", "xpu"))
    graph: str = flag("dygraph", choices=("dygraph", "static"))
    parallel_api: str = flag(None, "default: fleet in dygraph, auto in a static graph", choices=("fleet", "auto"))
    dp_degree: int = flag(None, "default: the ranks that the other degrees leave", least=1)
    mp_degree: int = flag(1, least=1)
    pp_degree: int = flag(1, least=1)
    one_stage: bool = flag(False, "train the model's pipeline class, although --pp_degree is 1")
    virtual_pp_degree: int = flag(1, "chunks of layers on each stage of an interleaved pipeline", least=1)
    sharding_degree: int = flag(1, least=1)
    sep_degree: int = flag(1, "ranks that share each sequence", least=1)
    ring_attention: bool = flag(False, "with --sep_degree: pass keys round a ring, rather than exchange heads")
    use_sharding: bool = flag(False)
    sharding_stage: int = flag(1, choices=(1, 2, 3))
    split_param: bool = flag(False, "sharding v2: stage 1 deals out slices of a buffer, not whole tensors")
    main_grad: bool = flag(False, "accumulate gradients in fleet's float32 `main_grad`")
    use_expert_parallel: bool = flag(False, "the dp ranks share out the experts")
    emulate_amp: bool = flag(False, "on a CPU, stand in for the 16-bit kernels that it lacks")
    sequence_parallel: bool = flag(False)
    tensor_parallel_output: bool = flag(False, "take the loss over split logits")
    fleet_options: tuple[str, ...] = flag((), "settings of fleet's strategy, as in pp_configs.delay_scale_loss=true")
    buffer_max_size: int = flag(2**23, "for stage 2: how many numbers of the gradients a rank reduces as one")
    sync_comm: bool = flag(False, "for stage 3: gather each layer's parameters only when it needs them")
    exclude_layer: tuple[str, ...] = flag((), "for stage 3: the classes of the layers that stay whole")
    fully_shard: bool = flag(False, "for stage 3: shard as `paddle.distributed.fsdp` does")
    overlap_parameters: bool = flag(False, "sharding spreads the new weights during the next forward pass")
    parameter_groups: bool = flag(False, "AdamW gets its settings in a group of parameters, and not as arguments")
    varying_length: bool = flag(False, "a pipeline gets rows with another amount of padding in each step")
    pipeline_dicts: bool = flag(False, "the stages of the irregular model pass dicts to each other")
    save_dtype: str = flag("", "at level O2, `state_dict` gives copies of the weights in this type")
    broadcast_weights: bool = flag(False, "only the first replica loads the weights, and Paddle must spread them")
    mp_optimizer: str = flag("sharding", "for static fleet mp", choices=("sharding", "tensor_parallel"))
    mp_plan: str = flag("", "the tuner's plan, which says how to split each parameter")
    use_recompute: bool = flag(False)
    recompute_granularity: str = flag("full_attn", choices=("core_attn", "full_attn", "full"))
    recompute_function: str = flag("reentrant", "for the irregular model", choices=("reentrant", "hooks", "hybrid"))
    accumulate_steps: int = flag(1, "the micro-batches of a rank, unless --micro_batch_size is given", least=1)
    micro_batch_size: int = flag(None, least=1)
    corrections: tuple[str, ...] = flag((), "fixes of Paddle's arithmetic, separated by commas; may be repeated")
    uncorrected: tuple[str, ...] = flag((), "those of --corrections to leave out after all")

    @property
    def data_shards(self) -> int:
        return self.dp_degree * self.sharding_degree

    @property
    def ranks(self) -> int:
        return self.data_shards * self.mp_degree * self.pp_degree * self.sep_degree

    @property
    def shards_state(self) -> bool:
        return self.use_sharding and self.sharding_degree > 1

    @property
    def fleet_settings(self) -> dict[str, Any]:
        """The value of each of --fleet_options. One that has none is true, and one that is no JSON is a word."""
        settings = {}
        for option in self.fleet_options:
            path, _, text = option.partition("=")
            try:
                settings[path] = json.loads(text or "true")
            except ValueError:
                settings[path] = text
        return settings

    @property
    def fuses_parameters(self) -> bool:
        """Whether fleet's sharding optimizer puts the parameters into flat buffers."""
        fusing = "sharding_configs.tensor_fusion", "sharding_configs.comm_overlap"
        return self.split_param or any(map(self.fleet_settings.get, fusing))

    @property
    def is_dual_pipe(self) -> bool:
        return bool(self.fleet_settings.get("pp_configs.use_dualpipev"))

    @property
    def route(self) -> str:
        """The module in `modes/` that trains this mode."""
        auto = self.parallel_api == "auto"
        if self.graph == "static":
            return "static_single" if self.ranks == 1 else "static_auto" if auto else "static_fleet"
        if auto and self.ranks > 1:
            return "dygraph_auto"
        if self.pp_degree > 1 or self.one_stage:
            return "pipeline"
        if self.sep_degree > 1:
            return "context"
        if self.shards_state and self.sharding_stage > 1:
            return "group_sharded"
        if self.use_expert_parallel:
            return "expert_parallel"
        return "dygraph_fleet" if self.shards_state or self.mp_degree > 1 else "dygraph"

    def check(self) -> None:
        by_fleet = self.route in FLEET_DYGRAPH
        degrees = self.dp_degree, self.mp_degree, self.pp_degree, self.sharding_degree, self.sep_degree
        if sum(degree > 1 for degree in degrees) > 1:
            require(self.route != "static_fleet", "degrees combine only in dygraph, or with --parallel_api auto")
            require(self.sharding_degree == 1 or self.use_sharding, "--sharding_degree needs --use_sharding here")
        if self.shards_state and self.sharding_stage > 1:
            possible = self.route in ("group_sharded", "dygraph_auto", "static_auto")
            require(possible, "--sharding_stage above 1 takes no pipeline, no --sep_degree and no static fleet")
        require(self.pp_degree == 1 or by_fleet, "--pp_degree needs --graph dygraph and --parallel_api fleet")
        require(self.sep_degree == 1 or self.route == "context", "--sep_degree needs dygraph, fleet and no pipeline")
        require(self.virtual_pp_degree == 1 or self.pp_degree > 2, "--virtual_pp_degree needs --pp_degree above 2")
        for name in "sequence_parallel", "tensor_parallel_output":
            possible = by_fleet and self.mp_degree > 1
            require(
                possible or not getattr(self, name), f"--{name} needs --mp_degree above 1, in dygraph through fleet"
            )
        for name in "split_param", "fleet_options":
            require(by_fleet or not getattr(self, name), f"--{name} needs a parallel run in dygraph through fleet")
        possible = by_fleet or self.route == "group_sharded"
        require(possible or not self.main_grad, "--main_grad needs a parallel run in dygraph through fleet")
        possible = possible and self.shards_state and self.sharding_stage < 3
        require(possible or not self.overlap_parameters, "--overlap_parameters needs sharding stage 1 or 2, in fleet")
        if self.fully_shard:
            possible = self.main_grad and self.ranks == self.sharding_degree
            require(possible, "--fully_shard needs --main_grad, and no other degree than --sharding_degree")
        require(self.pp_degree > 1 or not self.varying_length, "--varying_length needs --pp_degree above 1")
        if self.use_expert_parallel:
            possible = self.route == "expert_parallel" and self.ranks == self.dp_degree > 1
            require(possible, "--use_expert_parallel needs --dp_degree above 1 and no other, in dygraph through fleet")
        if self.mp_plan:
            possible = self.parallel_api == "auto" and self.mp_degree > 1
            require(possible, "--mp_plan needs --mp_degree above 1 and --parallel_api auto")
        require(not self.use_recompute or self.graph == "dygraph", "--use_recompute needs --graph dygraph")

    def idle_flags(self) -> Iterator[tuple[str, str]]:
        """Yield each flag that is set and has no effect, with the reason."""
        if self.use_sharding and self.sharding_degree == 1:
            yield "use_sharding", "--sharding_degree is 1, so nothing is sharded"
        if self.sharding_degree > 1 and not self.use_sharding:
            yield "sharding_degree", "without --use_sharding its ranks are plain data parallel"
        if self.sharding_stage > 1 and not self.shards_state:
            yield "sharding_stage", "it needs --use_sharding and a --sharding_degree above 1"
        if self.split_param and not self.shards_state:
            yield "split_param", "it needs --use_sharding and a --sharding_degree above 1"
        for name, stage in ("buffer_max_size", 2), ("sync_comm", 3), ("exclude_layer", 3), ("fully_shard", 3):
            if getattr(self, name) != getattr(Mode, name) and (self.route, self.sharding_stage) != (
                "group_sharded",
                stage,
            ):
                yield name, f"it is for --sharding_stage {stage} in dygraph through fleet"
        if self.ring_attention and self.sep_degree == 1:
            yield "ring_attention", "it needs a --sep_degree above 1"
        if self.recompute_granularity != Mode.recompute_granularity and not self.use_recompute:
            yield "recompute_granularity", "it needs --use_recompute"
        if self.mp_optimizer != Mode.mp_optimizer and (self.route != "static_fleet" or self.mp_degree == 1):
            yield "mp_optimizer", "it is for --mp_degree in a static graph through fleet"


@dataclass(frozen=True)
class Loop(Record):
    """How long to train and what to do between steps. A frequency of 0 means never."""

    max_steps: int = flag(20, least=1)
    last_step: int = flag(0, "end after this step, even if the recipe's --max_steps comes later")
    logging_freq: int = flag(1, least=1)
    eval_freq: int = flag(500)
    eval_iters: int = flag(10, least=1)
    save_steps: int = flag(500)
    output_dir: str = flag("output")
    report_shards: int = flag(0, "also log the loss and tokens of N data shards")
    report_whole_batch: bool = flag(False, "every rank logs the loss and tokens of the whole batch")
    report_held_out: bool = flag(False, "after each step, the trained model evaluates a held-out batch")
    pause_after: int = flag(0, "save the whole state after this step, and stop")
    checkpoint_format: str = flag(None, "a file for each rank, or Paddle's sharded state", choices=("own", "sharded"))
    resume_from: str = flag("", "the folder that --pause_after wrote")
    save_again: bool = flag(False, "with --resume_from: save the state as soon as it is loaded, and load that")
    check_accuracy: bool = flag(False, "no dropout, evaluation or saving")


@dataclass(frozen=True)
class Flags:
    shape: Shape
    recipe: Recipe
    mode: Mode
    loop: Loop

    def __post_init__(self) -> None:
        shape, recipe, mode, loop = self.shape, self.recipe, self.mode, self.loop
        require(
            recipe.global_batch_size % (mode.micro_batch_size * mode.data_shards) == 0,
            f"--global_batch_size must be a multiple of --micro_batch_size times {mode.data_shards} data shards",
        )
        if mode.graph == "static" or mode.route == "dygraph_auto":
            run = "a static or auto-parallel run"
            needs_mask = recipe.padded_rows and recipe.model_type != "irregular"
            require(not needs_mask, f"{run} takes no attention mask; leave --padded_rows out")
            require(not recipe.dropout_seeds, f"{run} seeds dropout itself; leave --dropout_seeds out")
            require(not mode.emulate_amp, f"{run} cannot emulate 16 bits; leave --emulate_amp out")
            require(not loop.report_held_out, f"{run} does not evaluate; leave --report_held_out out")
        if mode.graph == "static":
            require(self.micro_batches == 1, "a static run does not accumulate gradients; leave --micro_batch_size out")
            plain_amp = (recipe.amp_level, recipe.amp_dtype, recipe.overflow_steps) == ("O1", "float16", ())
            require(plain_amp, "a static run takes --use_amp only as float16 at level O1")
        if mode.sep_degree > 1:
            require(not recipe.padded_rows, "--sep_degree takes no attention mask; leave --padded_rows out")
            require(recipe.max_seq_len % (2 * mode.sep_degree) == 0, "--max_seq_len must divide by twice --sep_degree")
        require(
            recipe.max_seq_len <= shape.max_position_embeddings,
            f"--max_seq_len must be at most the model's {shape.max_position_embeddings} positions",
        )
        require(
            shape.num_hidden_layers % (mode.pp_degree * mode.virtual_pp_degree) == 0
            or recipe.model_type == "irregular",
            "--num_hidden_layers must be a multiple of --pp_degree times --virtual_pp_degree",
        )
        require(
            recipe.grad_clip_style == "global" or mode.route not in NORM_FROM_CLIP_ONLY,
            "this mode clips by the global norm or not at all; leave --grad_clip_style out",
        )
        if mode.graph == "static" and (loop.pause_after or loop.resume_from):
            require(
                mode.ranks == 1 and not recipe.use_amp,
                "in a static graph, --pause_after and --resume_from need a single-card run and no AMP",
            )
        if loop.report_shards:
            require(
                mode.graph == "dygraph" and mode.ranks == 1 and loop.report_shards <= recipe.global_batch_size,
                "--report_shards needs a single-card dygraph run and no more shards than rows in a batch",
            )

    @property
    def micro_batches(self) -> int:
        return self.recipe.global_batch_size // self.mode.data_shards // self.mode.micro_batch_size

    def logged(self) -> dict[str, Any]:
        """The flags that decide the curve, as the log states them and the truth records them."""
        values = asdict(self.shape) | asdict(self.recipe)
        return {name: value for name, value in values.items() if self.recipe.use_amp or name not in AMP_FLAGS}


def parse_flags(argv: Sequence[str]) -> Flags:
    return flags_from(parser().parse_args(argv))


def parser() -> argparse.ArgumentParser:
    """A workload with flags of its own adds them to this."""
    readers: dict[Any, Any] = {bool: _boolean, int | None: int, tuple[str, ...]: _names}
    parser = argparse.ArgumentParser(prog="pretrain", description="Pretrain a PaddleNLP model.", allow_abbrev=False)
    for record in Shape, Recipe, Mode, Loop:
        group = parser.add_argument_group(record.__name__.lower(), record.__doc__)
        for declared in fields(record):
            group.add_argument(
                f"--{declared.name}",
                action="extend" if declared.name == "corrections" else "store",
                type=readers.get(declared.type, declared.type),
                default=[] if declared.name == "corrections" else declared.default,
                choices=declared.metadata["choices"] or None,
                help=declared.metadata["about"],
                nargs="?" if declared.type is bool else None,
                const=True if declared.type is bool else None,
            )
    return parser


def flags_from(args: argparse.Namespace) -> Flags:
    """Fill in the defaults that depend on other flags, and make the records."""
    given = {name: value for name, value in vars(args).items() if value is not None}
    if args.check_accuracy:
        given |= {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0, "eval_freq": 0, "save_steps": 0}
    given["corrections"] = tuple(name for name in dict.fromkeys(args.corrections) if name not in args.uncorrected)
    recipe = Recipe(**{"decay_steps": max(1, args.max_steps), **_values_for(Recipe, given)})

    launched = int(os.environ.get("PADDLE_TRAINERS_NUM", 1))
    other_degrees = args.mp_degree * args.pp_degree * args.sharding_degree * args.sep_degree
    given.setdefault("dp_degree", _share(launched, other_degrees))
    micro_batches = given["dp_degree"] * args.sharding_degree * args.accumulate_steps
    given.setdefault("micro_batch_size", _share(recipe.global_batch_size, micro_batches))
    given.setdefault("parallel_api", "auto" if args.graph == "static" else "fleet")
    mode = Mode(**_values_for(Mode, given))
    given.setdefault("checkpoint_format", "sharded" if mode.route in ("dygraph_fleet", "dygraph_auto") else "own")
    loop = Loop(**_values_for(Loop, given))

    sizes = {**TINY_SHAPE, "max_position_embeddings": recipe.max_seq_len}
    sizes |= _values_for(Shape, _checkpoint_config(recipe.model_name_or_path)) | _values_for(Shape, given)
    sizes.setdefault("intermediate_size", 4 * sizes["hidden_size"])
    return Flags(Shape(**sizes), recipe, mode, loop)


def _values_for(record: type[Record], source: dict[str, Any]) -> dict[str, Any]:
    names = [declared.name for declared in fields(record)]
    return {name: source[name] for name in names if source.get(name) is not None}


def _share(whole: int, parts: int) -> int:
    """At least 1, whatever the flags are. The records then refuse those that do not fit, by name."""
    return max(1, whole // max(1, parts))


def _checkpoint_config(folder: str) -> dict[str, Any]:
    if not folder:
        return {}
    require(
        Path(folder).is_dir(),
        f"--model_name_or_path {folder} is not a folder. Give a local checkpoint folder "
        "(names are never downloaded), or leave the flag out for seeded weights.",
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
