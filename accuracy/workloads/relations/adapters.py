"""LoRA and its relatives. An adapted model is the plain model with other weights, however it is stored or split."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from paddle.distributed.fleet.utils.sequence_parallel_utils import register_sequence_parallel_allreduce_hooks
from paddlenlp import peft

from accuracy.workloads.modes.gathering import all_gather
from accuracy.workloads.relations.errors import Result, Tensors
from accuracy.workloads.relations.one_card import FUSED
from accuracy.workloads.relations.parallel import join_groups
from accuracy.workloads.relations.trial import Trial, size_of, weights_of
from accuracy.workloads.weights import seeded_weights, set_weights

RANK, ALPHA = 4, 6
RATE_OF_B = 3.0
LORA = {"r": RANK, "lora_alpha": ALPHA, "lora_plus_scale": RATE_OF_B}


@dataclass(frozen=True)
class Adapter:
    # The start of PaddleNLP's class names, as in `LoRAModel` and `LoRAConfig`.
    prefix: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    # What the adapter adds to a layer's weight, by its paper. It gets the layer's tensors by their names.
    formula: Callable[[Tensors], Any] | None = None

    def attach(self, model: Any, **further: Any) -> Any:
        config = getattr(peft, f"{self.prefix}Config")(
            target_modules=[".*_proj"], dtype="float32", **self.settings, **further
        )
        adapted = getattr(peft, f"{self.prefix}Model")(model, config)
        getattr(adapted, f"mark_only_{self.prefix.lower()}_as_trainable")()
        return adapted

    def load(self, model: Any, folder: Path) -> Any:
        folder.stat()  # PaddleNLP would only log that the folder is missing.
        return getattr(peft, f"{self.prefix}Model").from_pretrained(model, str(folder))


def _low_rank(scale: float) -> Callable[[Tensors], Any]:
    return lambda layer: scale * layer["lora_A"] @ layer.get("lora_AB", np.eye(RANK)) @ layer["lora_B"]


def _vera(layer: Tensors) -> Any:
    return (layer["vera_A"] * layer["vera_d"]) @ layer["vera_B"] * layer["vera_b"]


def _kronecker(layer: Tensors) -> Any:
    first, second = (
        layer[name] if name in layer else layer[f"{name}_a"] @ layer[f"{name}_b"] for name in ("lokr_w1", "lokr_w2")
    )
    return ALPHA * np.kron(first, second).T


SPLITTABLE = {
    "lora": Adapter("LoRA", LORA, _low_rank(ALPHA / RANK)),
    "rslora": Adapter("LoRA", LORA | {"rslora": True}, _low_rank(ALPHA / math.sqrt(RANK))),
    "quick_lora": Adapter("LoRA", LORA | {"use_quick_lora": True}, _low_rank(ALPHA / RANK)),
}
ADAPTERS = SPLITTABLE | {
    "pissa": Adapter("LoRA", LORA | {"pissa": True}, _low_rank(1)),
    "mixer": Adapter("LoRA", LORA | {"lora_use_mixer": True}, _low_rank(ALPHA / RANK)),
    "mora": Adapter("LoRA", {"r": RANK, "use_mora": True}),
    "vera": Adapter("VeRA", {"r": RANK, "vera_alpha": RANK, "pissa_init": True}, _vera),
    "lokr": Adapter("LoKr", {"lokr_dim": 1, "lokr_alpha": ALPHA, "decompose_both": True}, _kronecker),
}


def on_one_card(trial: Trial) -> None:
    errors, unadapted = trial.errors, trial.logits(trial.build())
    base = trial.save(trial.build(), "base")
    for name, adapter in ADAPTERS.items():
        adapted = adapter.attach(trial.build(), base_model_name_or_path=str(base))  # LoKr reads its configuration.
        start = trial.logits(adapted)
        if trial.begins(f"{name}+start"):
            errors.output(start, unadapted)
            _check_what_trains(trial, adapter, adapted)
        _seed_adapters(trial, adapted)
        logits, weights = trial.logits(adapted), weights_of(adapted.model)
        if adapter.formula and trial.begins(f"{name}+formula"):
            errors.output(logits, trial.logits(_with_adapters_added(trial, adapter.formula, weights)))
        if trial.begins(f"{name}+saved"):
            adapted.save_pretrained(str(trial.folder / name))
            errors.output(trial.logits(adapter.load(trial.build(), trial.folder / name)), logits)
        if trial.begins(f"{name}+merged"):
            _check_merging(trial, adapted, logits)
    if trial.begins("quick_lora+gradients"):
        errors.results(*(trial.step(seeded(trial, ADAPTERS[name]).model) for name in ("quick_lora", "lora")))


def _is_adapter(name: str) -> bool:
    return name.rpartition(".")[2].startswith(("lora_", "vera_", "lokr_"))


def _seed_adapters(trial: Trial, adapted: Any) -> None:
    """One half of an adapter starts at zero, and would hide what the other does."""
    own = {name: parameter for name, parameter in adapted.model.named_parameters() if _is_adapter(name)}
    shapes = {name: tuple(parameter.shape) for name, parameter in own.items()}
    trained = {name: parameter for name, parameter in own.items() if not parameter.stop_gradient}
    set_weights(trained, seeded_weights(shapes, trial.family.flags.recipe.seed, 0.2))


def seeded(trial: Trial, adapter: Adapter) -> Any:
    adapted = adapter.attach(trial.build())
    _seed_adapters(trial, adapted)
    return adapted


def _check_what_trains(trial: Trial, adapter: Adapter, adapted: Any) -> None:
    trained = {name: parameter for name, parameter in adapted.model.named_parameters() if not parameter.stop_gradient}
    trial.errors.prove(bool(trained), "no adapter trains")
    for name, parameter in trained.items():
        trial.errors.expect(_is_adapter(name), f"{name} trains, and is no adapter")
        rate = adapter.settings.get("lora_plus_scale", 1) if name.endswith("lora_B") else 1
        trial.errors.expect(
            parameter.optimize_attr["learning_rate"] == rate, f"the rate of {name} is not {rate} times the usual"
        )


def _with_adapters_added(trial: Trial, formula: Callable[[Tensors], Any], weights: Tensors) -> Any:
    model = trial.build()
    for name, parameter in model.named_parameters():
        if name.endswith("_proj.weight"):
            start = name.removesuffix("weight")
            layer = {key.removeprefix(start): array for key, array in weights.items() if key.startswith(start)}
            parameter.set_value((layer["weight"] + formula(layer)).astype(np.float32))
    return model


def _check_merging(trial: Trial, adapted: Any, logits: Any) -> None:
    """Merging keeps the output, also if it is done twice, and can be undone."""
    layers = [layer for layer in adapted.model.sublayers() if hasattr(layer, "merged")]
    trial.errors.prove(bool(layers), "no layer can be merged")
    for action in "merge", "merge", "unmerge":
        for layer in layers:
            getattr(layer, action)()
        trial.errors.output(trial.logits(adapted), logits, f"the logits after {action}")


def under_tensor_parallel(trial: Trial, sequence_parallel: bool = False) -> None:
    """Adapters that one card saved give its loss and gradients on two ranks, and come back whole from there."""
    errors, base = trial.errors, trial.save(trial.build(), "base")
    unadapted = trial.logits(trial.build())
    cases: dict[str, tuple[Adapter, dict[str, bool]]] = {name: (adapter, {}) for name, adapter in SPLITTABLE.items()}
    cases |= {f"lora+{name}": (ADAPTERS["lora"], settings) for name, settings in FUSED.items()}
    references = {
        name: _save_reference(trial, name, adapter.attach(trial.load(base, **fused)))
        for name, (adapter, fused) in cases.items()
        if trial.offers(name)
    }
    layout = join_groups(trial, tensor=2) | {"sequence_parallel": sequence_parallel}
    for name, (adapter, fused) in cases.items():
        if not trial.begins(name):
            continue
        loss, logits, weights = references[name]
        adapted = adapter.load(trial.load(base, **layout, **fused), trial.folder / name)
        errors.at_most("parameter_share", size_of(adapted.model) / trial.model_size)
        if sequence_parallel:
            register_sequence_parallel_allreduce_hooks(adapted.model, 1, False)
        gradients = adapter.load(trial.load(base, **layout, **fused), trial.folder / f"{name}_gradients")
        errors.results(trial.step(adapted.model), Result(loss, weights_of(gradients.model, only_trained=True)))
        for _ in range(2):  # Saving must leave the model as it was.
            adapted.save_pretrained(str(trial.shared_folder / name), merge_tensor_parallel=True)
        paddle.distributed.barrier()
        errors.weights(
            paddle.load(str(trial.shared_folder / name / "lora_model_state.pdparams"), return_numpy=True), weights
        )
        adapted.disable_lora()
        errors.output(trial.logits(adapted), unadapted, "the logits with the adapters disabled")
        adapted.enable_lora()
        _check_merging(trial, adapted, logits)
    if trial.begins("lora+start"):
        _check_split_start(trial, ADAPTERS["lora"].attach(trial.load(base, **layout)))


def _save_reference(trial: Trial, name: str, adapted: Any) -> tuple[float, Any, Tensors]:
    """Save the adapters, and then their gradients as if those were adapters."""
    _seed_adapters(trial, adapted)
    adapted.save_pretrained(str(trial.folder / name), is_main_process=True)
    logits, weights, result = (
        trial.logits(adapted),
        weights_of(adapted.model, only_trained=True),
        trial.step(adapted.model),
    )
    adapted.model.set_state_dict(dict(result.gradients))
    adapted.save_pretrained(str(trial.folder / f"{name}_gradients"), is_main_process=True)
    return result.loss, logits, weights


def _check_split_start(trial: Trial, adapted: Any) -> None:
    """The ranks must draw different halves of a split adapter, and the same values for one that is whole."""
    _check_what_trains(trial, ADAPTERS["lora"], adapted)
    parameters = adapted.model.state_dict()
    for name, pieces in all_gather(weights_of(adapted.model, only_trained=True)).items():
        if name.endswith("lora_A"):
            trial.errors.expect(
                np.array_equal(pieces[0], pieces[1]) != parameters[name].is_distributed, f"{name} starts wrongly"
            )
