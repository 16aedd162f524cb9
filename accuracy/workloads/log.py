"""The lines that a worker writes: the whole interface between a workload and the checker."""

from collections.abc import Mapping

from paddlenlp.utils.log import logger

from accuracy.workloads.trainer import Step


def note(text: str) -> None:
    logger.info(text)


def values(kind: str, pairs: Mapping[str, object]) -> None:
    """Write a `fact`, `env` or `flag` line for each pair."""
    for name, value in pairs.items():
        logger.info(f"{kind} {name}={'' if value is None else value}")


def training_row(
    number: int, batches_per_epoch: int, step: Step, seconds: float, param_norm: float, extra: Mapping[str, float]
) -> None:
    """Write PaddleNLP's line. New fields come last, because old parsers count commas."""
    epoch, batch = divmod(number - 1, batches_per_epoch)
    added = {"grad_norm": step.grad_norm, "param_norm": param_norm, "tokens": step.fed.tokens, **extra}
    logger.info(
        f"global step {number}, epoch: {epoch}, batch: {batch}, loss: {step.loss:.9f}, "
        f"speed: {1 / seconds:.2f} step/s, ips: {step.fed.inputs.size / seconds:.0f} tokens/s, "
        f"learning rate: {step.learning_rate:.5e}, "
        + ", ".join(f"{name}: {value:{'d' if isinstance(value, int) else '.9f'}}" for name, value in added.items())
    )


def evaluation_row(number: int, loss: float) -> None:
    logger.info(f"valid step {number}, loss: {loss:.9f}")
