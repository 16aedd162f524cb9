"""Hold one model family to one relation: two routes that must agree, or a formula."""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import paddle

from accuracy.workloads import corrections, device
from accuracy.workloads.flags import MODEL_TYPES, parse_flags
from accuracy.workloads.models import family_of
from accuracy.workloads.relations import adapters, mathematics, one_card, parallel, preferences, trainer
from accuracy.workloads.relations.trial import Trial

# The weights are large, so that attention is not uniform and no activation is near its linear middle.
RECIPE = (
    "--vocab_size 96 --hidden_size 32 --intermediate_size 64 --num_attention_heads 4 --num_hidden_layers 2 "
    "--max_seq_len 16 --global_batch_size 4 --initializer_range 0.2 --whole_vocabulary --uneven_masks "
    "--check_accuracy --dp_degree 1"
)
RELATIONS: dict[str, Callable[[Trial], None]] = {
    "truth": mathematics.truth,
    "settings": mathematics.settings_matter,
    "mathematics": mathematics.formulas_and_gradients,
    "inputs": one_card.inputs,
    "generation": one_card.generation,
    "recompute": one_card.recompute,
    "fused": one_card.fused,
    "tp": parallel.tensor_parallel,
    "sp": partial(parallel.tensor_parallel, sequence_parallel=True),
    "tp_checkpoints": parallel.tensor_parallel_checkpoints,
    "tp_random": parallel.tensor_parallel_randomness,
    "pp": parallel.pipeline,
    "tp_pp": partial(parallel.pipeline, tensor=2),
    "adapters": adapters.on_one_card,
    "adapters_tp": adapters.under_tensor_parallel,
    "adapters_sp": partial(adapters.under_tensor_parallel, sequence_parallel=True),
    "preferences": preferences.on_one_card,
    "preferences_tp": preferences.under_tensor_parallel,
    "preferences_sp": partial(preferences.under_tensor_parallel, sequence_parallel=True),
    "preferences_pp": preferences.under_a_pipeline,
    "trainer": trainer.against_a_plain_loop,
    "census": mathematics.census,
}


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="relations", description=__doc__, allow_abbrev=False)
    parser.add_argument("--family", choices=MODEL_TYPES, default="llama")
    parser.add_argument("--relation", choices=RELATIONS, default="truth")
    parser.add_argument(
        "--only", default="", help="run only this case, even if the family's record lists it as failing"
    )
    parser.add_argument("--without", default="", help="leave out this one of the record's corrections")
    parser.add_argument("--model_options", default="", help="a JSON object of further keys of the configuration")
    parser.add_argument("--folder", type=Path, required=True, help="an empty folder that all ranks see")
    args = device.parse_and_join(parser, argv, paddle.distributed.get_world_size())
    flags = parse_flags([*RECIPE.split(), "--model_type", args.family, "--model_options", args.model_options])
    family = family_of(flags, training=False)
    corrections.apply(name for name in family.record.corrections if name != args.without)
    trial = Trial(family, args.relation, args.folder, args.only)
    RELATIONS[args.relation](trial)
    trial.errors.log()
