"""A model's stages under fleet's pipeline schedules, alone or with any of its other degrees."""

from typing import Any

import paddle

from accuracy.workloads import amp, device
from accuracy.workloads.cpu import dual_pipe, mailbox
from accuracy.workloads.data import IGNORED_LABEL, Batch
from accuracy.workloads.flags import Flags
from accuracy.workloads.models.family import Family
from accuracy.workloads.modes.dygraph_fleet import FleetTrainer, init_fleet
from accuracy.workloads.modes.gathering import add_others, mean_over_ranks
from accuracy.workloads.modes.trainer import Facts, Step
from accuracy.workloads.modes.watching import clip_norms
from accuracy.workloads.weights import Weights


def build(flags: Flags, family: Family, weights: Weights, real_vocabulary: int | None = None) -> "PipelineTrainer":
    """`real_vocabulary` is the number of rows before padding, if the embedding is padded."""
    parallel = init_fleet(flags) | {"virtual_pp_degree": flags.mode.virtual_pp_degree}
    # Gloo's own sends serve only the plain schedule on two stages, where no two ranks ever send at once.
    if device.on_cpu() and (flags.mode.pp_degree > 2 or flags.mode.fleet_options):
        mailbox.install()
    if device.on_cpu() and flags.mode.is_dual_pipe:
        dual_pipe.install()
    return PipelineTrainer(family, family.build_pipeline(**parallel), weights, real_vocabulary)


class PipelineTrainer(FleetTrainer):
    def __init__(self, family: Family, model: Any, weights: Weights, real_vocabulary: int | None) -> None:
        (self._criterion,) = model._loss_fn
        model._loss_fn = [self._loss]
        self._real_vocabulary = real_vocabulary
        self._mean_tokens = 0.0
        super().__init__(family, model, weights)

    def load(self, weights: Weights) -> dict[str, Any]:
        """With --broadcast_weights, a later stage gets its copy of a tied weight only from Paddle's broadcast."""
        parameters = super().load(weights)
        if self.flags.mode.broadcast_weights:
            for shared in self.unwrapped.shared_comm.values():
                if paddle.distributed.get_rank() != min(shared["ranks"]):
                    for copy in (getattr(shared["layer"], name) for name in shared["weight_attr"]):
                        copy.set_value(paddle.zeros_like(copy))
            self.unwrapped._synchronize_shared_weights()
        return parameters

    def held_parameters(self) -> dict[str, Any]:
        return self.family.stage_parameters(self.unwrapped)

    def step(self, batch: Batch) -> Step:
        shard = self.shard_of(batch)
        mean_shard_tokens = batch.tokens / self.flags.mode.data_shards
        self.overflows.step += 1
        learning_rate = self.optimizer.get_lr()
        with clip_norms(self.adamw) as norms, amp.autocast(self.flags.recipe):
            feed = self._feed(shard, mean_shard_tokens)
            weighted = float(self.model.train_batch(feed, self.optimizer, self.schedule, self.scaler))
        loss = weighted * (mean_shard_tokens / max(1, shard.tokens))
        return amp.with_scale(Step(loss, learning_rate, norms[-1] if norms else None, bool(norms), shard), self.scaler)

    def evaluate(self, batch: Batch) -> float:
        """Every second step asks the pipeline only for its logits, as a prediction does."""
        shard = self.shard_of(batch)
        feed = self._feed(shard, max(1, shard.tokens))
        if self.flags.mode.is_dual_pipe:
            # Its `eval_batch` crashes, so take the loss of a training pass and throw the gradients away.
            loss = float(self.model.forward_backward_pipeline(feed, scaler=None))
            self.clear_gradients()
            return mean_over_ranks(loss, shard.tokens)
        with paddle.no_grad(), amp.autocast(self.flags.recipe):
            if self.overflows.step % 2:
                return mean_over_ranks(float(self.model.eval_batch(feed, compute_loss=True)), shard.tokens)
            outputs = self.model.eval_batch(feed, compute_loss=False)
            if not self.model.is_pipeline_last_stage(ignore_virtual=True):
                return mean_over_ranks(0.0, tokens=0)
            losses = list(map(self._loss, outputs, feed[1].split(self.flags.micro_batches)))
        return mean_over_ranks(float(sum(losses)) / len(losses), shard.tokens)

    def weights(self) -> Weights:
        own = super().weights()
        return own if self.flags.mode.one_stage else add_others(own, self.model.pp_group)

    def facts(self) -> Facts:
        # Paddle clears the gradients before it returns, and goes round the model's hooks.
        facts = super().facts() | {"micro_batches": self.model.accumulate_steps}
        del facts["gradients"]
        numbers = {int(part) for name in self.parameters for part in name.split(".") if part.isdigit()}
        return facts | {"stage_layers": "+".join(map(str, sorted(numbers)))}

    def _feed(self, shard: Batch, mean_shard_tokens: float) -> list[Any]:
        self._mean_tokens = mean_shard_tokens / self.flags.micro_batches
        if self.flags.mode.varying_length:
            shard = shard.padded_by(2 * (self.overflows.step % 3))
        return [self.family.pipeline_inputs(shard), paddle.to_tensor(shard.labels)]

    def _loss(self, logits: Any, labels: Any) -> Any:
        """Paddle averages the micro-batches and data shards, so weight each by its tokens. A padded row is no token."""
        tokens = int((labels != IGNORED_LABEL).sum())
        (logits,) = logits if self.flags.mode.is_dual_pipe else [logits]
        return self._criterion(logits[..., : self._real_vocabulary], labels) * (tokens / self._mean_tokens)
