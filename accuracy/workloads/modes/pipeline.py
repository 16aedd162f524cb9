"""`GPTForCausalLMPipe` under fleet's `PipelineParallel`, with or without tensor and sequence parallel."""

from typing import Any

import paddle
from paddlenlp.transformers import GPTForCausalLMPipe

from accuracy.workloads import amp, gpt
from accuracy.workloads.data import IGNORED_LABEL, Batch
from accuracy.workloads.flags import Flags
from accuracy.workloads.modes.dygraph_fleet import FleetTrainer, init_fleet, micro_batches
from accuracy.workloads.modes.gathering import add_others
from accuracy.workloads.modes.trainer import Facts, Step
from accuracy.workloads.modes.watching import square_roots
from accuracy.workloads.weights import Weights


def build(flags: Flags, weights: Weights, real_vocabulary: int | None = None) -> "PipelineTrainer":
    """`real_vocabulary` is the number of rows before padding, if the embedding is padded."""
    model = GPTForCausalLMPipe(gpt.build_config(flags, **init_fleet(flags)))
    return PipelineTrainer(flags, model, weights, real_vocabulary or flags.shape.vocab_size)


class PipelineTrainer(FleetTrainer):
    def __init__(self, flags: Flags, model: Any, weights: Weights, real_vocabulary: int) -> None:
        (self._criterion,) = model._loss_fn
        model._loss_fn = [self._loss]
        self._real_vocabulary = real_vocabulary
        self._mean_tokens = 0.0
        super().__init__(flags, model, weights)

    def step(self, batch: Batch) -> Step:
        learning_rate = self.optimizer.get_lr()
        with square_roots() as roots, amp.autocast(self.flags.recipe.use_amp):
            loss = self.model.train_batch(self._feed(batch), self.optimizer, self.schedule, self.scaler)
        readable = len(roots) == 1
        return Step(float(loss), learning_rate, float(roots[0]) if readable else None, readable, batch)

    def evaluate(self, batch: Batch) -> float:
        with paddle.no_grad():
            return float(self.model.eval_batch(self._feed(batch), compute_loss=True))

    def weights(self) -> Weights:
        return add_others(super().weights(), self.groups.get_pipe_parallel_group())

    def facts(self) -> Facts:
        # Paddle clears the gradients before it returns, and goes round the model's hooks.
        return {name: value for name, value in super().facts().items() if name not in ("gradients", "micro_batches")}

    def _feed(self, batch: Batch) -> list[Any]:
        self._mean_tokens = batch.tokens / micro_batches(self.flags)
        return [paddle.to_tensor(batch.inputs), paddle.to_tensor(batch.labels)]

    def _loss(self, logits: Any, labels: Any) -> Any:
        """Paddle averages the micro-batches, so weight each by its tokens. A padded row is no token."""
        tokens = int((labels != IGNORED_LABEL).sum())
        return self._criterion(logits[..., : self._real_vocabulary], labels) * (tokens / self._mean_tokens)
