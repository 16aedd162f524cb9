"""The preference losses, DPO with its variants and KTO, against their formulas in NumPy."""

from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
import paddle
import paddlenlp.version  # noqa: F401  The Trainer reads this, and expects the package to have imported it.
from paddlenlp.trainer import PrinterCallback, TrainingArguments
from paddlenlp.transformers.dpo_criterion import DPOCriterion
from paddlenlp.transformers.kto_criterion import KTOCriterion
from scipy.special import expit, log_expit, log_softmax

from accuracy.workloads.paddlenlp_trainer.arguments import starting_fleet
from accuracy.workloads.paddlenlp_trainer.rows import Table
from accuracy.workloads.relations.adapters import ADAPTERS, seeded
from accuracy.workloads.relations.errors import Doubles, Result
from accuracy.workloads.relations.parallel import join_groups, load_split
from accuracy.workloads.relations.trial import Trial, logits_in, take_gradients, weights_of

BETA, SMOOTHING, GAMMA, PENALTY = 0.4, 0.15, 0.3, 0.7
PREFERENCE_WEIGHT, SFT_WEIGHT = 1.3, 0.2
DESIRABLE_WEIGHT, UNDESIRABLE_WEIGHT = 1.2, 0.7
KTO_SETTINGS = SimpleNamespace(
    beta=BETA, desirable_weight=DESIRABLE_WEIGHT, undesirable_weight=UNDESIRABLE_WEIGHT, lora=True
)
# Each pair of answers: its row, where the first answer starts, where the second starts, and where that ends.
PAIRS = np.array([[0, 2, 5, 7], [0, 9, 11, 16], [1, 4, 10, 13], [2, 1, 3, 12], [3, 6, 9, 14]])
# For KTO: whether the first answer is desirable. The second one serves to estimate the KL divergence.
DESIRABLE = np.array([1, 0, 0, 1, 0])
# The policy's log-probabilities less the reference's. Each clip and hinge gets values on both of its sides.
GAINS = np.array([[2.5, -1.0, 0.6, -0.4, 1.1], [-1.5, 0.8, 1.2, -0.9, 1.6]])
# The three ways in which a criterion can get from the hidden states to the labels' log-probabilities.
HEADS = ("logits", "sparse_head", "fused_head")


def _smoothed(margin: Doubles) -> Any:
    return -(1 - SMOOTHING) * log_expit(margin) - SMOOTHING * log_expit(-margin)


def _kto_pair(chosen: Doubles, rejected: Doubles) -> Any:
    chosen_kl, rejected_kl = max(chosen.mean(), 0), max(rejected.mean(), 0)
    return np.concatenate([expit(BETA * (rejected_kl - chosen)), expit(BETA * (rejected - chosen_kl))])


def _log_odds(log_probability: Doubles) -> Any:
    return log_probability - np.log1p(-np.exp(log_probability))


# Each takes the gains of the chosen answers and of the rejected ones. With no reference, those are the policy's own.
FORMULAS: dict[str, Callable[[Doubles, Doubles], Any]] = {
    "sigmoid": lambda chosen, rejected: _smoothed(BETA * (chosen - rejected)),
    "hinge": lambda chosen, rejected: np.maximum(1 - BETA * (chosen - rejected), 0),
    "ipo": lambda chosen, rejected: (chosen - rejected - 0.5 / BETA) ** 2,
    "simpo": lambda chosen, rejected: _smoothed(BETA * (chosen - rejected) - GAMMA),
    "or": lambda chosen, rejected: -log_expit(_log_odds(chosen) - _log_odds(rejected)),
    "kto_pair": _kto_pair,
    "sppo_hard": lambda chosen, rejected: (chosen - 0.5 / BETA) ** 2 + (rejected + 0.5 / BETA) ** 2,
    "nca_pair": lambda chosen, rejected: (
        -log_expit(BETA * chosen) - (log_expit(-BETA * chosen) + log_expit(-BETA * rejected)) / 2
    ),
    # PaddleNLP's own form. The paper has the penalty inside the sigmoid.
    "dpop": lambda chosen, rejected: -log_expit(BETA * (chosen - rejected)) + PENALTY * np.maximum(-chosen, 0),
}
PER_TOKEN = ("ipo", "simpo", "or")
WITHOUT_REFERENCE = ("simpo", "or")


class Answers:
    """The labels of the pairs, and the log-probabilities that one card gives them. A label of 0 does not count."""

    def __init__(self, trial: Trial, model: Any) -> None:
        self.labels = np.zeros((2, *trial.batch.inputs.shape), np.int64)
        tokens = np.maximum(np.roll(trial.batch.inputs, -1, axis=1), 1)
        for row, first, second, end in PAIRS:
            self.labels[0, row, first:second], self.labels[1, row, second:end] = (
                tokens[row, first:second],
                tokens[row, second:end],
            )
        scores = log_softmax(trial.logits(model).astype(np.float64), axis=-1)
        self._by_token = np.take_along_axis(scores, tokens[..., None], axis=-1)[..., 0]

    def log_probabilities(self, per_token: bool = False, gap: int = 0) -> Doubles:
        """Of the first answers and of the second ones. `gap` positions between the two belong to neither."""
        total = np.mean if per_token else np.sum
        pairs = [
            (self._by_token[row, first:second], self._by_token[row, second + gap : end])
            for row, first, second, end in PAIRS
        ]
        return np.array([[total(answer) for answer in pair] for pair in pairs]).T

    def sft_loss(self) -> float:
        return float(-self.log_probabilities()[0].sum() / np.count_nonzero(self.labels[0]))

    def indices(self, head: str) -> Any:
        """The sparse head counts only the positions that have a label, and over all rows."""
        if head != "sparse_head":
            return PAIRS
        counted = (self.labels.sum(axis=0) != 0).ravel()
        before = np.concatenate([[0], counted.cumsum()])
        return np.hstack([PAIRS[:, :1], before[PAIRS[:, :1] * self.labels.shape[2] + PAIRS[:, 1:]]])


def dpo_settings(loss_type: str, **further: Any) -> Any:
    return SimpleNamespace(
        loss_type=loss_type,
        beta=BETA,
        label_smoothing=SMOOTHING,
        simpo_gamma=GAMMA,
        dpop_lambda=PENALTY,
        pref_loss_ratio=PREFERENCE_WEIGHT,
        sft_loss_ratio=SFT_WEIGHT,
        ref_model_update_steps=0,
        **further,
    )


def _dpo_loss(answers: Answers, loss_type: str, gains: Doubles) -> float:
    return float(PREFERENCE_WEIGHT * FORMULAS[loss_type](*gains).mean() + SFT_WEIGHT * answers.sft_loss())


def _kto_loss(gains_over_kl: Doubles) -> float:
    margin = BETA * gains_over_kl
    return float(np.where(DESIRABLE, DESIRABLE_WEIGHT * expit(-margin), UNDESIRABLE_WEIGHT * expit(margin)).mean())


def _outputs(trial: Trial, model: Any, head: str) -> Any:
    model.config.update({f"use_{name}_and_loss_fn": name == head for name in HEADS[1:]})
    model.config.update({"chunk_size": 10, "fused_linear": False, "max_sequence_length": trial.batch.inputs.shape[1]})
    inputs = trial.family.inputs(trial.batch)
    if head == "logits":
        return logits_in(model(**inputs))
    hidden = getattr(model, model.base_model_prefix)(**inputs)[0]
    bias = paddle.zeros(model.lm_head.weight.shape[1:])  # Neither head works for Llama without one.
    bias.stop_gradient = False
    return (hidden, model.lm_head.weight, bias) + ((False,) if head == "fused_head" else ())


def _tensors(*arrays: Any) -> list[Any]:
    return [paddle.to_tensor(array if array.dtype == np.int64 else array.astype(np.float32)) for array in arrays]


def _dpo_step(trial: Trial, model: Any, answers: Answers, loss_type: str, head: str = "logits", gap: int = 0) -> Result:
    policy = answers.log_probabilities(loss_type in PER_TOKEN, gap)
    gains = policy if loss_type in WITHOUT_REFERENCE else GAINS
    outputs = _outputs(trial, model, head)
    criterion = DPOCriterion(model.config, dpo_settings(loss_type), ignore_eos_token=bool(gap))
    *_, loss = criterion(outputs, _tensors(*answers.labels, answers.indices(head), *(policy - gains)))
    return _finish(trial, model, loss, _dpo_loss(answers, loss_type, gains))


def _kto_step(trial: Trial, model: Any, answers: Answers, head: str = "logits", kl_gain: float = 0.0) -> Result:
    gains, desirable = GAINS + np.array([[0], [kl_gain]]), DESIRABLE == 1
    reference, kl = answers.log_probabilities() - gains, max(gains[1].mean(), 0)
    outputs = _outputs(trial, model, head)
    indices = np.hstack([answers.indices(head), DESIRABLE[:, None]])
    labels = _tensors(*answers.labels, indices, reference[0, desirable], reference[0, ~desirable], reference[1])
    *_, loss, _ = KTOCriterion(model.config, KTO_SETTINGS)(outputs, labels)
    return _finish(trial, model, loss, _kto_loss(gains[0] - kl))


def _finish(trial: Trial, model: Any, loss: Any, expected: float) -> Result:
    # It is a difference of sums of log-probabilities, and so has more rounding error than a plain loss.
    trial.errors.output(float(loss), expected, "the loss")
    loss.backward()
    return Result(0.0, take_gradients(model))


def on_one_card(trial: Trial) -> None:
    model = trial.build()
    answers = Answers(trial, model)
    for loss_type in trial.cases({f"dpo+{name}": name for name in FORMULAS}):
        _dpo_step(trial, model, answers, loss_type)
    for loss_type in trial.cases({"ignore_eos+sums": "sigmoid", "ignore_eos+means": "simpo"}):
        _dpo_step(trial, model, answers, loss_type, gap=1)
    for kl_gain in trial.cases({"kto": 0.0, "kto+negative_kl": -2.0}):
        _kto_step(trial, model, answers, kl_gain=kl_gain)
    for head in trial.cases({f"dpo+{head}": head for head in HEADS[1:]}):
        trial.errors.results(_dpo_step(trial, model, answers, "ipo", head), _dpo_step(trial, model, answers, "ipo"))
    for head in trial.cases({f"kto+{head}": head for head in HEADS[1:]}):
        trial.errors.results(_kto_step(trial, model, answers, head), _kto_step(trial, model, answers))
    for reference in trial.cases({f"trainer+{name}": name for name in ("second_model", "disabled_adapters", "free")}):
        _check_dpo_trainer(trial, reference)
    if trial.begins("trainer+kto"):
        _check_kto_trainer(trial)


def _settings(trial: Trial) -> dict[str, Any]:
    return {"output_dir": str(trial.folder), "device": paddle.get_device().partition(":")[0], "report_to": "none"}


def _batch(trial: Trial, labels: Mapping[str, Any]) -> dict[str, Any]:
    rows, length = trial.batch.inputs.shape
    inputs = {"input_ids": trial.batch.inputs, "attention_mask": np.ones((rows, length), np.int64)}
    arrays = {**inputs, "position_ids": np.indices((rows, length))[1], **labels}
    return dict(zip(arrays, _tensors(*arrays.values()), strict=True))


def _dpo_batch(trial: Trial, answers: Answers) -> dict[str, Any]:
    chosen, rejected = answers.labels
    return _batch(trial, {"chosen_labels": chosen, "rejected_labels": rejected, "response_indexs": PAIRS})


def _check_dpo_trainer(trial: Trial, reference: str) -> None:
    """`DPOTrainer` takes its reference from a second model, from the policy with its adapters disabled, or has none."""
    from paddlenlp.trl import DPOTrainer  # This package imports much that no other run needs.

    policy = seeded(trial, ADAPTERS["lora"])
    answers, is_free = Answers(trial, policy), reference == "free"
    gains = answers.log_probabilities() - (0 if is_free else Answers(trial, trial.build()).log_probabilities())
    trainer = DPOTrainer(
        policy,
        data_collator=None,
        ref_model=trial.build() if reference == "second_model" else None,
        dpo_config=dpo_settings("sigmoid", reference_free=is_free, lora=reference == "disabled_adapters"),
        args=TrainingArguments(**_settings(trial)),
    )
    loss = trainer.compute_loss(policy, _dpo_batch(trial, answers))
    trial.errors.output(float(loss), _dpo_loss(answers, "sigmoid", gains), "the loss")


def _check_kto_trainer(trial: Trial) -> None:
    from paddlenlp.trl import KTOTrainer

    policy = seeded(trial, ADAPTERS["lora"])
    answers = Answers(trial, policy)
    gains = answers.log_probabilities() - Answers(trial, trial.build()).log_probabilities()
    trainer = KTOTrainer(policy, None, kto_config=KTO_SETTINGS, args=TrainingArguments(**_settings(trial)))
    indices = np.hstack([PAIRS, DESIRABLE[:, None]])
    labels = {"response_labels": answers.labels[0], "response_kl_labels": answers.labels[1], "response_indexs": indices}
    # One card does not clip the estimate of the divergence, which is the known defect `kto_negative_kl`.
    expected = _kto_loss(gains[0] - gains[1].mean())
    trial.errors.output(float(trainer.compute_loss(policy, _batch(trial, labels))), expected, "the loss")


def under_a_pipeline(trial: Trial) -> None:
    """`DPOTrainer` sends its reference through the pipeline first, and keeps the results for the policy."""
    from paddlenlp.trl import DPOTrainer

    policy, reference = trial.build(), trial.build()
    reference.lm_head.weight.set_value(0.9 * reference.lm_head.weight)
    answers, folders = Answers(trial, policy), [trial.save(policy, "policy"), trial.save(reference, "reference")]
    gains = answers.log_probabilities() - Answers(trial, reference).log_probabilities()
    rows = len(trial.batch.inputs)
    # With a rate of zero, the second step must repeat the first.
    steps = {
        "max_steps": 2,
        "learning_rate": 0.0,
        "per_device_train_batch_size": rows,
        "gradient_accumulation_steps": 2,
    }
    arguments = starting_fleet(_settings(trial) | steps | {"pipeline_parallel_degree": 2, "disable_tqdm": True})
    settings = dpo_settings("sigmoid", reference_free=False, lora=False)
    stages = [load_split(trial, folder, trial.family.pipeline_class, dpo_config=settings) for folder in folders]
    trainer = DPOTrainer(
        stages[0],
        data_collator=lambda _: _dpo_batch(trial, answers),
        ref_model=stages[1],
        dpo_config=settings,
        args=arguments,
        train_dataset=Table([{}] * 4 * rows),
    )
    trainer.remove_callback(PrinterCallback)  # The checker would take its lines for steps.
    if trial.begins("dpo"):
        trial.errors.output(trainer.train().training_loss, _dpo_loss(answers, "sigmoid", gains), "the loss")


def under_tensor_parallel(trial: Trial, sequence_parallel: bool = False) -> None:
    whole = trial.build()
    answers, weights = Answers(trial, whole), trial.save(whole, "weights")
    gradients = trial.save(whole, "gradients", _dpo_step(trial, whole, answers, "sigmoid"))
    layout = join_groups(trial, tensor=2) | {"sequence_parallel": sequence_parallel}
    expected = Result(0.0, weights_of(trial.load(gradients, **layout), only_trained=True))
    # Under sequence parallel, the sparse head needs a collective that a CPU lacks, and KTO has no fused head.
    heads = ("logits", "fused_head") if sequence_parallel else HEADS
    cases = {
        f"{head}+{name}": (head, split) for head in heads for name, split in {"whole": False, "split": True}.items()
    }
    for head, split in trial.cases({f"dpo+{name}": case for name, case in cases.items()}):
        model = load_split(trial, weights, **layout | {"tensor_parallel_output": split})
        trial.errors.results(_dpo_step(trial, model, answers, "sigmoid", head), expected)
    for head in trial.cases({f"kto+{head}": head for head in (["logits"] if sequence_parallel else HEADS)}):
        _kto_step(trial, load_split(trial, weights, **layout | {"tensor_parallel_output": True}), answers, head, -2.0)
