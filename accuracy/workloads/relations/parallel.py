"""Several ranks against one card. Each rank first trains the single card by itself, and only then joins its groups."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from paddle.distributed import fleet
from paddle.distributed.fleet.utils.sequence_parallel_utils import register_sequence_parallel_allreduce_hooks
from paddlenlp.trainer.trainer_utils import set_seed

from accuracy.workloads import device
from accuracy.workloads.cpu import dropout_generators
from accuracy.workloads.models.family import OUTPUT_LAYER
from accuracy.workloads.modes.dygraph_fleet import init_fleet
from accuracy.workloads.modes.gathering import all_gather
from accuracy.workloads.relations.errors import Result, Tensors
from accuracy.workloads.relations.one_card import FUSED, compare_generation, load_from_many_files, proving_recompute
from accuracy.workloads.relations.trial import Trial, logits_in, size_of, take_gradients, weights_of
from accuracy.workloads.weights import split_axis

MICRO_BATCHES = 2
RECOMPUTE = {"recompute": True, "recompute_granularity": "full"}
SEQUENCE_PARALLEL = {"sequence_parallel": True}


@dataclass(frozen=True)
class Reference:
    """The single card's step, and the folders of its weights and its gradients."""

    loss: float
    weights: Path
    gradients: Path


def reference_of(trial: Trial, model: Any, result: Result, name: str = "plain") -> Reference:
    weights, gradients = trial.save(model, "weights"), trial.save(model, f"{name}_gradients", result)
    return Reference(result.loss, weights, gradients)


def join_groups(trial: Trial, tensor: int = 1, pipeline: int = 1) -> dict[str, Any]:
    """Start fleet, seed it as the Trainer does, and return what a configuration must say about this rank."""
    flags = trial.family.flags
    rows = flags.recipe.global_batch_size // MICRO_BATCHES
    mode = replace(flags.mode, mp_degree=tensor, pp_degree=pipeline, micro_batch_size=rows)
    settings = init_fleet(replace(flags, mode=mode))
    if device.on_cpu():
        dropout_generators.install()
    reseed(trial)
    return settings | {"pipeline_parallel_degree": pipeline}


def reseed(trial: Trial) -> None:
    fleet.meta_parallel.model_parallel_random_seed(trial.family.flags.recipe.seed)
    set_seed(trial.family.flags.recipe.seed)


def _compare(trial: Trial, model: Any, result: Result, reference: Reference, settings: Mapping[str, Any]) -> None:
    expected = weights_of(trial.load(reference.gradients, type(model), **settings), only_trained=True)
    trial.errors.results(result, Result(reference.loss, expected))


def load_split(trial: Trial, checkpoint: Path, model_class: Any = None, **settings: Any) -> Any:
    model = trial.load(checkpoint, model_class, **settings)
    trial.errors.at_most("parameter_share", size_of(model) / trial.model_size)
    if settings.get("sequence_parallel"):
        register_sequence_parallel_allreduce_hooks(model, MICRO_BATCHES if model_class else 1, False)
        marked = [parameter for parameter in model.parameters() if getattr(parameter, "sequence_parallel", False)]
        trial.errors.prove(bool(marked), "no parameter is marked as sequence parallel")
    return model


def tensor_parallel(trial: Trial, sequence_parallel: bool = False) -> None:
    whole, batch = trial.build(), trial.padded_batch
    reference = reference_of(trial, whole, trial.step(whole, batch))
    if sequence_parallel:
        unpadded = reference_of(trial, whole, trial.step(whole), "unpadded")
    layout = join_groups(trial, tensor=2) | {"sequence_parallel": sequence_parallel}
    cases: dict[str, dict[str, Any]] = {
        "whole_logits": {},
        "split_logits": {"tensor_parallel_output": True},
        **FUSED,
        "recompute": RECOMPUTE,
    }
    for settings in trial.cases(cases):
        model = load_split(trial, reference.weights, **layout | settings)
        if settings is RECOMPUTE:
            model.recompute_enable()
        _compare(trial, model, trial.step(model, batch), reference, layout | settings)
    if trial.begins("split_logits+without_labels"):
        _check_logits_without_labels(trial, _built_split(trial, layout | cases["split_logits"]))
    if trial.begins("split_axis"):
        _check_split_axes(trial, _built_split(trial, layout), whole)
    if sequence_parallel and trial.begins("flash"):
        model = load_split(trial, reference.weights, **layout, use_flash_attention=True)
        _compare(trial, model, trial.step(model), unpadded, layout)
    if not sequence_parallel and trial.begins("generate"):
        model = trial.load(reference.weights, **layout)
        model.eval()
        compare_generation(trial, model)


def _built_split(trial: Trial, settings: Mapping[str, Any]) -> Any:
    model = trial.family.build(**settings)
    trial.errors.at_most("parameter_share", size_of(model) / trial.model_size)
    return model


def _check_logits_without_labels(trial: Trial, model: Any) -> None:
    """A criterion outside the model, as DPO's is, must get the same part of the logits as the model's own."""
    outputs = model(**trial.family.inputs(trial.batch), labels=paddle.to_tensor(trial.batch.labels))
    trial.errors.output(trial.logits(model), logits_in(outputs).numpy())


def _check_split_axes(trial: Trial, model: Any, whole: Any) -> None:
    """A unified checkpoint joins a weight along its `split_axis` if it is too large to gather at once."""
    shapes = {name: parameter.shape for name, parameter in whole.named_parameters()}
    for name, parameter in model.named_parameters():
        if (axis := split_axis(parameter.shape, shapes.get(name, parameter.shape))) is not None:
            trial.errors.expect(getattr(parameter, "split_axis", None) == axis, f"{name} has the wrong split_axis")


def tensor_parallel_checkpoints(trial: Trial) -> None:
    """What two ranks save must load on one card, and in the same layout, with every bit."""
    whole = trial.build()
    weights = trial.save(whole, "weights")
    layout = join_groups(trial, tensor=2)
    merged = {"merge_tensor_parallel": True}
    cases = {
        "merged+safetensors": ({}, merged | {"safe_serialization": True}),
        "merged+pdparams": ({}, merged),
        "shards+pdparams": ({}, {}),
        **{f"{name}+merged": (settings, merged | {"safe_serialization": True}) for name, settings in FUSED.items()},
    }
    for number, (settings, options) in enumerate(trial.cases(cases)):
        model, folder = load_split(trial, weights, **layout, **settings), trial.shared_folder / f"saved{number}"
        model.save_pretrained(str(folder), **options)
        paddle.distributed.barrier()
        if options:
            trial.errors.weights(weights_of(trial.load(folder)), weights_of(whole))
        trial.errors.weights(weights_of(trial.load(folder, **layout, **settings)), weights_of(model))
    if trial.begins("other_loaders"):
        expected = weights_of(trial.load(weights, **layout))
        trial.errors.weights(weights_of(load_from_many_files(trial, whole, **layout)), expected)


def tensor_parallel_randomness(trial: Trial) -> None:
    """Initial weights and dropout depend on the layout, so these steps have a stored truth of their own."""
    paddle.seed(trial.family.flags.recipe.seed)
    whole = weights_of(trial.family.build())
    weights = trial.save(trial.build(), "weights")
    layout = join_groups(trial, tensor=2)
    model = _built_split(trial, layout)
    if trial.begins("own_weights"):
        trial.log_step("PaddleNLP's own initial weights", trial.step(model))
    _check_initial_weights(trial, model, whole)
    for settings in trial.cases({"dropout": {}, "dropout+sp": SEQUENCE_PARALLEL}):
        _check_dropout(trial, weights, layout | settings | dict(trial.family.record.dropout))


def _check_initial_weights(trial: Trial, model: Any, whole: Tensors) -> None:
    parameters = {name: tensor for name, tensor in model.state_dict().items() if not tensor.stop_gradient}
    pieces = all_gather(weights_of(model, only_trained=True))
    split = [name for name in parameters if pieces[name][0].shape != whole[name].shape]
    random = [name for name in parameters if whole[name].std() > 0 and whole[name].size >= 256]
    offenders = {
        "equal_halves": [name for name in split if name in random and np.array_equal(pieces[name][0], pieces[name][1])],
        # Fleet counts a weight that is not marked as split once in the norm, and broadcasts it.
        "marked_as_split": [name for name in parameters if parameters[name].is_distributed != (name in split)],
        "spread": [name for name in random if not 0.8 < np.std(pieces[name]) / whole[name].std() < 1.25],
    }
    for names in trial.cases(offenders):
        trial.errors.expect(not names, f"these weights start wrongly: {', '.join(names[:4])}")


def _check_dropout(trial: Trial, weights: Path, settings: Mapping[str, Any]) -> None:
    """The ranks must drop the same hidden states, so that their losses agree. Recompute must draw the same masks."""

    def step(**recompute: Any) -> Result:
        model = load_split(trial, weights, **settings, **recompute)
        if recompute:
            model.recompute_enable()
        reseed(trial)
        return trial.step(model)

    result = step()
    trial.log_step(f"dropout, with {settings}", result)
    first, second = all_gather({"loss": np.array([result.loss], np.float32)})["loss"]
    trial.errors.loss(second.item(), first.item(), "the loss of rank 1")
    if trial.offers("recompute"):
        trial.errors.results(step(**RECOMPUTE), result)


def pipeline(trial: Trial, tensor: int = 1) -> None:
    whole, family = trial.build(), trial.family
    labels = {"labels": paddle.to_tensor(trial.batch.labels)}
    packed = {"position_ids": paddle.to_tensor(np.indices(trial.batch.inputs.shape)[1] % 6)}
    whole_rows, padded_rows, packed_rows = (
        "whole_rows+no_positions",
        "padded_rows+no_positions",
        "padded_rows+position_ids",
    )
    inputs = {
        whole_rows: family.inputs(trial.batch) | labels,
        padded_rows: family.inputs(trial.padded_batch) | labels,
        packed_rows: family.inputs(trial.padded_batch) | packed | labels,
    }
    cases: dict[str, tuple[str, dict[str, Any]]] = {
        packed_rows: (packed_rows, {}),
        f"{whole_rows}+recompute": (whole_rows, RECOMPUTE),
    }
    if tensor == 1:
        cases[whole_rows], cases[padded_rows] = (whole_rows, {}), (padded_rows, {})
        cases[f"{packed_rows}+recompute"] = (packed_rows, RECOMPUTE)
        cases[f"{whole_rows}+fused_qkv+fused_ffn"] = (whole_rows, FUSED["fused_qkv"] | FUSED["fused_ffn"])
    else:
        cases[f"{whole_rows}+split_logits"] = (whole_rows, {"tensor_parallel_output": True})
        cases[f"{whole_rows}+sp"] = (whole_rows, SEQUENCE_PARALLEL)
    references = {
        name: reference_of(trial, whole, _accumulate(whole, inputs[name]), name)
        for name in inputs
        if trial.offers(name)
    }
    layout = join_groups(trial, tensor, pipeline=2)
    if tensor == 1 and trial.begins("virtual_stages"):
        _check_virtual_stages(trial, layout)
    for name, settings in trial.cases(cases):
        stage = load_split(trial, references[name].weights, family.pipeline_class, **layout | settings)
        model = fleet.distributed_model(stage)
        with proving_recompute(trial, stage) if settings is RECOMPUTE else nullcontext():
            loss = model.forward_backward_pipeline(_pipeline_data(stage, inputs[name]))
        _compare(trial, stage, Result(float(loss), take_gradients(stage)), references[name], layout | settings)
    if tensor == 1 and whole.config.tie_word_embeddings and trial.begins("stored_once"):
        # Published checkpoints have a tied weight only as the embedding, which the last stage does not load.
        state = {name: tensor for name, tensor in whole.state_dict().items() if name != OUTPUT_LAYER}
        whole.config.save_pretrained(str(trial.folder / "once"))
        paddle.save(state, str(trial.folder / "once" / "model_state.pdparams"))
        stages = [trial.load(trial.folder / name, family.pipeline_class, **layout) for name in ("once", "weights")]
        trial.errors.weights(*map(weights_of, stages))


def _check_virtual_stages(trial: Trial, layout: Mapping[str, Any]) -> None:
    """An interleaved pipeline numbers its layers by chunk, and must still load each from its name in a checkpoint."""
    deep = trial.family.build(num_hidden_layers=4)
    trial.seed_weights(deep)
    settings = {**layout, "num_hidden_layers": 4, "virtual_pp_degree": 2}
    stage = trial.load(trial.save(deep, "deep"), trial.family.pipeline_class, **settings)
    trial.errors.prove(stage.get_num_virtual_stages() == 2, "the pipeline has no virtual stages")
    loaded, saved = weights_of(stage), weights_of(deep)
    trial.errors.weights(loaded, {name: saved[name] for name in loaded.keys() & saved.keys()})


def _pipeline_data(stage: Any, inputs: Mapping[str, Any]) -> Any:
    """What the Trainer would hand to the first stage and to the last."""
    if hasattr(stage, "_prepare_pipeline_inputs_func"):
        return stage._prepare_pipeline_inputs_func(dict(inputs))
    *first, labels = inputs.values()
    return [tuple(first) if len(first) > 1 else first[0], labels]


def _accumulate(model: Any, inputs: Mapping[str, Any]) -> Result:
    """A pipeline's loss is the mean of its micro-batches' means."""
    total = 0.0
    for index in range(MICRO_BATCHES):
        loss = model(**{name: tensor.chunk(MICRO_BATCHES)[index] for name, tensor in inputs.items()})[0] / MICRO_BATCHES
        loss.backward()
        total += float(loss)
    return Result(total, take_gradients(model))
