"""The Trainer on one card against a plain loop, in the ways of logging, evaluating and ending that no recipe has."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import paddle
import paddlenlp.version  # noqa: F401  The Trainer reads this, and expects the package to have imported it.
from paddlenlp.trainer import PrinterCallback, Trainer, TrainerCallback, TrainingArguments, get_last_checkpoint
from paddlenlp.utils.batch_sampler import DistributedBatchSampler

from accuracy.workloads.data import Batch, Corpus
from accuracy.workloads.paddlenlp_trainer.rows import Stream, Table, rows_of
from accuracy.workloads.relations.adapters import ADAPTERS, seeded
from accuracy.workloads.relations.errors import Tensors
from accuracy.workloads.relations.trial import Trial, weights_of

# A step has two micro-batches of two rows, an epoch has four steps, and the run ends half way through the second.
ROWS, STEPS_PER_EPOCH, STEPS = 2, 4, 6
RATE = 0.05
SETTINGS = {
    "per_device_train_batch_size": ROWS,
    "per_device_eval_batch_size": 3,
    "gradient_accumulation_steps": 2,
    "num_train_epochs": STEPS / STEPS_PER_EPOCH,
    "logging_steps": 2,
    "save_strategy": "no",
    "disable_tqdm": True,
    "report_to": "none",
}
SAVING = {"save_strategy": "steps", "save_steps": 2, "save_total_limit": 1}


class InOrder(Trainer):  # type: ignore[misc]
    def _get_train_sampler(self) -> Any:
        return paddle.io.BatchSampler(self.train_dataset, batch_size=ROWS)


class Pretraining(Trainer):  # type: ignore[misc]
    """With the sampler of PaddleNLP's pretraining scripts. After a resume, it leaves out the used rows by itself."""

    def _get_train_sampler(self) -> Any:
        return DistributedBatchSampler(self.train_dataset, ROWS, num_replicas=1, rank=0, drop_last=True)


class Losses(TrainerCallback):  # type: ignore[misc]
    def __init__(self) -> None:
        self.logged: list[float] = []

    def on_log(self, *_: Any, logs: dict[str, float], **__: Any) -> None:
        self.logged += [logs["loss"]] if "loss" in logs else []


def against_a_plain_loop(trial: Trial) -> None:
    corpus = Corpus(trial.family.flags.recipe, trial.family.config().vocab_size)
    batches = [corpus.training_batch(step + 1) for step in range(STEPS_PER_EPOCH)]
    models: dict[str, Callable[[], Any]] = {"whole": trial.build, "lora": lambda: seeded(trial, ADAPTERS["lora"])}
    for kind, build in models.items():
        losses, weights = _plain_loop(trial, build(), batches)
        if trial.begins(f"{kind}+epochs"):
            trainer, watch = _trainer(trial, "epochs", build(), batches), Losses()
            trainer.add_callback(watch)
            trial.errors.loss(trainer.train().training_loss, float(np.mean(losses)), "the mean loss of the run")
            trial.errors.output(watch.logged, np.reshape(losses, (-1, 2)).mean(axis=1), "the logged losses")
            _compare_weights(trial, trainer, weights[STEPS])
        for automatic in trial.cases({f"{kind}+latest_checkpoint": False, f"{kind}+resume_true": True}):
            _trainer(trial, f"{kind}_latest", build(), batches, SAVING | {"max_steps": 3, "save_steps": 1}).train()
            trainer = _trainer(trial, f"{kind}_latest", build(), batches)
            latest = get_last_checkpoint(trainer.args.output_dir)
            trial.errors.expect(latest.endswith("checkpoint-3"), f"{latest} is taken for the latest checkpoint")
            trainer.train(automatic or latest)
            _compare_weights(trial, trainer, weights[STEPS])
        for unified in trial.cases({f"{kind}+best_model": False, f"{kind}+best_model+unified": True}):
            trainer = _keeping_the_best(trial, f"{kind}_best_{unified}", build(), batches, unified)
            _compare_weights(trial, trainer, weights[2])
    for rows in trial.cases({"pretraining_sampler": Table, "stream": Stream}):
        _check_resume_with_dropout(trial, rows(rows_of(batches)))
    if trial.begins("decay_steps"):
        _check_decay_steps(trial)
    if trial.begins("prediction"):
        _check_prediction(trial, batches)


def _optimizer(model: Any) -> Any:
    """Adam would turn the rounding error of a tiny gradient into a whole step."""
    return paddle.optimizer.SGD(paddle.optimizer.lr.ExponentialDecay(RATE, 0.8), model.parameters())


def _plain_loop(trial: Trial, model: Any, batches: Sequence[Batch]) -> tuple[list[float], list[Tensors]]:
    """Return each step's loss, and the weights after each number of steps."""
    optimizer, losses = _optimizer(model), []
    weights: list[Tensors] = [weights_of(model)]
    for step in range(STEPS):
        halves = [batches[step % STEPS_PER_EPOCH].rows(np.arange(start, start + ROWS)) for start in (0, ROWS)]
        loss: Any = sum(trial.family.loss(model, half) for half in halves) / len(halves)
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
        optimizer._learning_rate.step()
        losses.append(float(loss))
        weights.append(weights_of(model))
    return losses, weights


def _arguments(trial: Trial, name: str, settings: Any = None) -> Any:
    device = paddle.get_device().partition(":")[0]
    return TrainingArguments(str(trial.folder / name), device=device, **SETTINGS | (settings or {}))


def _trainer(trial: Trial, name: str, model: Any, batches: Sequence[Batch], settings: Any = None, **parts: Any) -> Any:
    arguments = _arguments(trial, name, settings)
    optimizer = _optimizer(model)
    optimizers = optimizer, optimizer._learning_rate
    trainer = InOrder(model, args=arguments, train_dataset=Table(rows_of(batches)), optimizers=optimizers, **parts)
    trainer.remove_callback(PrinterCallback)  # The checker would take its lines for steps.
    return trainer


def _compare_weights(trial: Trial, trainer: Any, expected: Tensors) -> None:
    trial.errors.tensors("output_error", weights_of(trainer.model), expected)


def _keeping_the_best(trial: Trial, name: str, model: Any, batches: Sequence[Batch], unified: bool) -> Any:
    """The first of three evaluations is the best, so its checkpoint must outlast the limit of one."""
    scores = iter([3, 1, 2])
    settings = SAVING | {
        "evaluation_strategy": "steps",
        "load_best_model_at_end": True,
        "metric_for_best_model": "score",
        "unified_checkpoint": unified,
    }
    held_out = Table(rows_of(batches[:1]))
    trainer = _trainer(
        trial, name, model, batches, settings, eval_dataset=held_out, compute_metrics=lambda _: {"score": next(scores)}
    )
    trainer.train()
    return trainer


def _check_resume_with_dropout(trial: Trial, dataset: Any) -> None:
    """Each kind of data has its own code to skip the used rows, and then to restore the generators."""
    name, settings = type(dataset).__name__, {"save_strategy": "steps", "save_steps": 2, "max_steps": 3}

    @paddle.utils.unique_name.guard()  # type: ignore[untyped-decorator]
    def train(checkpoint: str | None) -> Tensors:
        """Adam's state is saved by the variables' names, so both models must get the same ones."""
        model = trial.build()
        model.get_input_embeddings().register_forward_post_hook(lambda *seen: paddle.nn.functional.dropout(seen[-1]))
        trainer = Pretraining(model, args=_arguments(trial, name, settings), train_dataset=dataset)
        trainer.remove_callback(PrinterCallback)
        trainer.train(checkpoint)
        return weights_of(model)

    unbroken = train(None)
    trial.errors.weights(train(str(trial.folder / name / "checkpoint-2")), unbroken)


def _check_decay_steps(trial: Trial) -> None:
    """The pretraining scripts add this argument, so that the rate can reach its end before the run does."""
    arguments = _arguments(trial, "decay", {"learning_rate": 1.0, "lr_scheduler_type": "linear"})
    arguments.decay_steps = 4
    schedule = Trainer(trial.build(), args=arguments).create_scheduler(STEPS)
    schedule.step()
    trial.errors.output(schedule(), 0.75, "the learning rate")


def _check_prediction(trial: Trial, batches: Sequence[Batch]) -> None:
    """Eight rows in batches of three come back whole and in order. The loss weighs each batch by its rows."""
    model, rows = trial.build(), rows_of(batches[:2])
    whole = Batch(*(np.stack([row[name] for row in rows]) for name in ("input_ids", "labels")))
    parts = np.array_split(np.arange(len(rows)), 3)
    losses = [float(trial.family.loss(model, whole.rows(part))) for part in parts]
    for dataset in Table(rows), Stream(rows):
        trainer = _trainer(
            trial, "prediction", model, batches, {"eval_accumulation_steps": 2}, compute_metrics=lambda _: {}
        )
        expected = float(np.average(losses, weights=list(map(len, parts))))
        trial.errors.loss(trainer.evaluate(dataset)["eval_loss"], expected, "the evaluated loss")
    cut_short = _trainer(trial, "prediction", model, batches, {"max_evaluate_steps": 2})
    trial.errors.loss(cut_short.evaluate(Table(rows))["eval_loss"], float(np.mean(losses[:2])), "two batches' loss")
    predicted = trainer.predict(Table(rows))
    trial.errors.output(predicted.predictions, trial.logits(model, whole))
    trial.errors.output(predicted.label_ids, whole.labels, "the labels")
