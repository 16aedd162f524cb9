"""Refuse flags that cannot be honoured together. No flag is ever ignored in silence."""

from accuracy.workloads.errors import InputError
from accuracy.workloads.flags import Flags

# These leave the gradients unreduced until inside Paddle's optimizer, where only its global clip sees them.
NORM_FROM_CLIP_ONLY = ("dygraph_fleet", "group_sharded", "pipeline", "static_fleet")


def refuse_bad_combinations(flags: Flags) -> None:
    for remedy, found in (_mode_problems(flags) | _feature_problems(flags) | _size_problems(flags)).items():
        if found:
            raise InputError(remedy)


def _mode_problems(flags: Flags) -> dict[str, bool]:
    mode = flags.mode
    split = {name for name in ("dp", "mp", "pp", "sharding") if getattr(mode, f"{name}_degree") > 1}
    by_fleet = mode.route in ("dygraph_fleet", "pipeline")
    return {
        "the only degrees that combine are dp with mp and pp with mp, in dygraph through fleet": (
            len(split) > 1 and not (by_fleet and split in ({"dp", "mp"}, {"pp", "mp"}))
        ),
        "--pp_degree needs --graph dygraph and --parallel_api fleet": "pp" in split and not by_fleet,
        "--sequence_parallel needs --mp_degree above 1, in dygraph through fleet": (
            mode.sequence_parallel and not (by_fleet and "mp" in split)
        ),
        "--use_sharding needs --sharding_degree above 1": mode.use_sharding and "sharding" not in split,
        "--use_sharding in dygraph needs --parallel_api fleet": mode.use_sharding and mode.route == "dygraph_auto",
        "--sharding_stage above 1 needs --graph dygraph": mode.sharding_stage > 1 and mode.graph == "static",
        "--mp_plan needs --mp_degree above 1 and --parallel_api auto": (
            bool(mode.mp_plan) and not (mode.parallel_api == "auto" and "mp" in split)
        ),
    }


def _feature_problems(flags: Flags) -> dict[str, bool]:
    recipe, mode, loop = flags.recipe, flags.mode, flags.loop
    return {
        "--use_recompute needs --graph dygraph": mode.use_recompute and mode.graph == "static",
        "--model_type vha runs on one card or with --dp_degree, in dygraph and without recompute": (
            recipe.model_type == "vha" and (mode.route != "dygraph" or mode.use_recompute)
        ),
        "this mode clips by the global norm or not at all; leave --grad_clip_style out": (
            recipe.grad_clip_style == "per_tensor" and mode.route in NORM_FROM_CLIP_ONLY
        ),
        "--pause_after and --resume_from need a single-card run without AMP": (
            bool(loop.pause_after or loop.resume_from) and (mode.ranks > 1 or recipe.use_amp)
        ),
        "--report_shards needs a single-card dygraph run and no more shards than rows in a batch": (
            loop.report_shards > 0
            and (mode.graph == "static" or mode.ranks > 1 or loop.report_shards > recipe.global_batch_size)
        ),
    }


def _size_problems(flags: Flags) -> dict[str, bool]:
    shape, recipe, mode = flags.shape, flags.recipe, flags.mode
    rows = mode.micro_batch_size * mode.data_shards
    return {
        f"--global_batch_size must be a multiple of --micro_batch_size times {mode.data_shards} data shards": (
            rows == 0 or recipe.global_batch_size % rows != 0
        ),
        "a static or auto-parallel run does not accumulate gradients; leave --micro_batch_size out": (
            (mode.graph == "static" or mode.route == "dygraph_auto") and rows != recipe.global_batch_size
        ),
        f"--max_seq_len must be at most the model's {shape.max_position_embeddings} positions": (
            recipe.max_seq_len > shape.max_position_embeddings
        ),
        "--hidden_size must be a multiple of --num_attention_heads": shape.hidden_size % shape.num_attention_heads != 0,
        "the vocabulary, heads and intermediate size must be multiples of --mp_degree": any(
            size % mode.mp_degree for size in (shape.vocab_size, shape.num_attention_heads, shape.intermediate_size)
        ),
        "--num_hidden_layers must be a multiple of --pp_degree": shape.num_hidden_layers % mode.pp_degree != 0,
        "--model_type vha needs a multiple of 4 heads, each of even width": (
            recipe.model_type == "vha"
            and bool(shape.num_attention_heads % 4 or shape.hidden_size // shape.num_attention_heads % 2)
        ),
    }
