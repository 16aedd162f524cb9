"""The lines that a worker writes: the whole interface between a workload and the checker."""

from collections.abc import Mapping

from paddlenlp.utils.log import logger

from accuracy.workloads.modes.trainer import Step
from accuracy.workloads.weights import Weights, checksum, norm


def note(text: str) -> None:
    logger.info(text)


def values(kind: str, pairs: Mapping[str, object]) -> None:
    """Write a `fact`, `env` or `flag` line for each pair."""
    for name, value in pairs.items():
        text = "" if value is None else str(value).replace("\n", " ")
        logger.info(f"{kind} {name}={text}")


def training_row(
    number: int, batches_per_epoch: int, step: Step, seconds: float, weights: Weights, extra: Mapping[str, float]
) -> None:
    """Write PaddleNLP's line. New fields come last, because old parsers count commas."""
    epoch, batch = divmod(number - 1, batches_per_epoch)
    added = {
        "grad_norm": step.grad_norm,
        "param_norm": norm(weights.values()),
        "weights_crc": checksum(weights),
        "tokens": step.fed.tokens,
        **step.columns,
        **extra,
    }
    fields = [
        f"{name}: {value:{'d' if isinstance(value, int) else '.9f'}}"
        for name, value in added.items()
        if value is not None
    ]
    logger.info(
        f"global step {number}, epoch: {epoch}, batch: {batch}, loss: {step.loss:.9f}, "
        f"speed: {1 / seconds:.2f} step/s, ips: {step.fed.inputs.size / seconds:.0f} tokens/s, "
        f"learning rate: {step.learning_rate:.5e}, {', '.join(fields)}"
    )


def loss_row(number: int, loss: float, tokens: int) -> None:
    """Write a step of a run that measures losses and does not train."""
    logger.info(f"global step {number}, epoch: 0, batch: {number - 1}, loss: {loss:.9f}, tokens: {tokens}")


def evaluation_row(number: int, loss: float) -> None:
    logger.info(f"valid step {number}, loss: {loss:.9f}")
