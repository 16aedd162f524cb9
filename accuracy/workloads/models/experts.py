"""The families with a mixture of experts. Their routing is logged, and held against the formula of their paper."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import paddle
from numpy.typing import NDArray

from accuracy.workloads.data import Batch
from accuracy.workloads.errors import require
from accuracy.workloads.flags import Flags
from accuracy.workloads.models.family import Family
from accuracy.workloads.models.records import EXPERTS
from accuracy.workloads.weights import Weights

Doubles = NDArray[np.float64]
# It takes the actual value, the expected one, and what to call them.
Comparison = Callable[[Any, Any, str], None]


def normalised(weights: Doubles) -> Doubles:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


@dataclass(frozen=True)
class Passage:
    """One call of one block of experts."""

    block: Any
    inputs: Any
    outputs: Any

    @property
    def logits(self) -> Doubles:
        """The router's output, by row, position and expert."""
        return np.asarray(self.inputs.numpy().astype(np.float64) @ self.block.gate.weight.numpy())

    @property
    def scores(self) -> Doubles:
        logits = self.logits
        return normalised(np.exp(logits - logits.max(axis=-1, keepdims=True)))


class Mixture(Family, ABC):
    # The column of the auxiliary loss that PaddleNLP's common gate computes.
    gate_loss_column = "aux_loss"

    def __init__(self, flags: Flags) -> None:
        super().__init__(flags)
        self.passages: list[Passage] = []
        # Since the last update: the tokens that each expert got, and each micro-batch's auxiliary losses.
        self._tokens = np.zeros(EXPERTS, np.int64)
        self._losses: dict[str, list[float]] = defaultdict(list)
        self.narrowest_choice = math.inf

    def check(self) -> None:
        super().check()
        require(not self.flags.mode.use_recompute, "recompute would count each token twice; leave --use_recompute out")

    # What each family defines.

    @abstractmethod
    def routing_weights(self, passage: Passage) -> Doubles:
        """By the family's paper: how much each token takes of each expert, zero for those that it did not choose."""

    @abstractmethod
    def auxiliary_loss(self, batch: Batch) -> float:
        """By the family's paper: the load-balancing loss of the latest batch."""

    def shared_output(self, passage: Passage) -> Any:
        """What the experts that every token visits add to the block's output."""
        return 0.0

    # Watching the blocks.

    def build(self, **settings: Any) -> Any:
        model = super().build(**settings)
        model.register_forward_pre_hook(lambda _model, _inputs: self.passages.clear())
        for block in model.sublayers():
            if hasattr(block, "experts"):
                require(len(block.experts) == EXPERTS, f"the log has columns for {EXPERTS} experts; keep that number")
                block.register_forward_post_hook(self._see_block)
                self.watch_routing(block)
        return model

    def watch_routing(self, block: Any) -> None:
        """For a block with PaddleNLP's common gate."""
        block.gate.register_forward_post_hook(self._see_gate)

    def note_loss(self, layer: Any, name: str, loss: Any) -> None:
        if layer.training:
            self._losses[name].append(float(loss))

    def _see_block(self, block: Any, inputs: tuple[Any, ...], outputs: Any) -> None:
        output = outputs[0] if isinstance(outputs, tuple) else outputs
        self.passages.append(Passage(block, inputs[0].detach(), output.detach()))
        if block.training:
            self.routing_weights(self.passages[-1])  # This measures how narrow each choice was.

    def _see_gate(self, gate: Any, _inputs: tuple[Any, ...], outputs: tuple[Any, ...]) -> None:
        _, _, dispatch_mask, _, auxiliary_loss, z_loss = outputs
        if gate.training:
            self._tokens += dispatch_mask.numpy().sum(axis=(0, 2))
        self.note_loss(gate, self.gate_loss_column, auxiliary_loss)
        self.note_loss(gate, "gate_z_loss", z_loss)

    # What a training run logs.

    def columns(self, parameters: Mapping[str, Any]) -> dict[str, float]:
        """Over all blocks and all ranks, so that every rank of every mode logs the same."""
        totals = paddle.to_tensor(np.array([*self._tokens, *map(np.mean, self._losses.values())], np.float64))
        ranks = paddle.distributed.get_world_size()
        if ranks > 1:
            paddle.distributed.all_reduce(totals)
        tokens, losses = np.split(totals.numpy(), [EXPERTS])
        columns = {f"expert{index}_tokens": int(count) for index, count in enumerate(tokens)}
        means = dict(zip(self._losses, losses / ranks, strict=True))
        self.forget_batches()
        return columns | means

    def forget_batches(self) -> None:
        self._tokens[:] = 0
        self._losses.clear()

    def facts(self) -> dict[str, object]:
        return {"experts_held": sum(expert is not None for expert in self.passages[0].block.experts)}

    def final_facts(self, before: Weights, after: Weights) -> dict[str, object]:
        """Rounding can send a token to another expert only if this is about 1e-6 or less."""
        return {"narrowest_choice": f"{self.narrowest_choice:.1e}"}

    # The formulas.

    def best(self, scores: Doubles, count: int) -> NDArray[np.bool_]:
        """Mark the highest scores along the last axis."""
        ordered = np.sort(scores)
        last_chosen, first_rejected = ordered[..., -count], ordered[..., -count - 1]
        self.narrowest_choice = min(self.narrowest_choice, float(np.min(1 - first_rejected / last_chosen)))
        return scores >= last_chosen[..., None]

    def compare_routing(self, batch: Batch, compare_outputs: Comparison, compare_losses: Comparison) -> None:
        """After one batch on one card, hold the blocks' outputs and the auxiliary loss against their formulas."""
        for number, passage in enumerate(self.passages):
            compare_outputs(passage.outputs.numpy(), self._expected_output(passage), f"block {number} of experts")
        if self._losses["aux_loss"]:
            compare_losses(float(np.mean(self._losses["aux_loss"])), self.auxiliary_loss(batch), "the auxiliary loss")

    def _expected_output(self, passage: Passage) -> Doubles:
        """Give every token to every expert, and weight the results."""
        weights = self.routing_weights(passage)
        expected = np.array(self.shared_output(passage), np.float64)
        for index, expert in enumerate(passage.block.experts):
            expected = expected + weights[..., index, None] * expert(passage.inputs).numpy()
        return expected


class SwitchBalanced(Mixture):
    """For a model that adds the Switch Transformer's load-balancing loss, and returns it after its total loss."""

    gate_loss_column = "gate_aux_loss"

    def inputs(self, batch: Batch) -> dict[str, Any]:
        """That loss multiplies by the mask, and so needs it in floats."""
        mask = {} if batch.mask is None else {"attention_mask": paddle.to_tensor(batch.mask.astype(np.float32))}
        return super().inputs(batch) | mask

    def loss(self, model: Any, batch: Batch) -> Any:
        total, auxiliary, *_ = model(**self.inputs(batch), labels=paddle.to_tensor(batch.labels))
        if auxiliary.size == 1:  # Without `output_router_logits`, the logits stand there.
            self.note_loss(model, "aux_loss", auxiliary)
        return total

    def auxiliary_loss(self, batch: Batch) -> float:
        """Each expert's share of the tokens times its mean score, over all blocks at once."""
        real = np.ones_like(batch.inputs, np.bool_) if batch.mask is None else batch.mask
        scores = np.concatenate([passage.scores[real] for passage in self.passages])
        chosen = np.concatenate([self.routing_weights(passage)[real] > 0 for passage in self.passages])
        return float(EXPERTS * chosen.mean(axis=0) @ scores.mean(axis=0))


class Mixtral(SwitchBalanced):
    """Each token takes its best experts, with weights that sum to one."""

    # An expert that gets no token on a rank takes no part in that rank's backward pass.
    has_unused_parameters = True

    def watch_routing(self, block: Any) -> None:
        """Its block hands each expert its own tokens and no others."""
        for index, expert in enumerate(block.experts):
            expert.register_forward_pre_hook(partial(self._see_expert, index))

    def _see_expert(self, index: int, expert: Any, inputs: tuple[Any, ...]) -> None:
        if expert.training:
            self._tokens[index] += inputs[0].size // inputs[0].shape[-1]

    def routing_weights(self, passage: Passage) -> Doubles:
        scores = passage.scores
        return normalised(scores * self.best(scores, passage.block.top_k))


class Qwen2Moe(SwitchBalanced):
    """Routed experts, and a shared one behind a gate of its own."""

    def routing_weights(self, passage: Passage) -> Doubles:
        config, scores = passage.block.config, passage.scores
        weights: Doubles = scores * self.best(scores, config.num_experts_per_tok)
        return normalised(weights) if config.norm_topk_prob else weights

    def shared_output(self, passage: Passage) -> Any:
        share = paddle.nn.functional.sigmoid(passage.block.shared_expert_gate(passage.inputs))
        return (share * passage.block.shared_expert(passage.inputs)).numpy()


class DeepSeek(Mixture):
    """DeepSeek-V2 and V3. A token first keeps its best groups of experts, and then chooses among those."""

    def scores(self, passage: Passage) -> Doubles:
        """V3's paper normalises its sigmoids for the sequence loss. PaddleNLP does not, and so we do not."""
        if passage.block.config.scoring_func == "sigmoid":
            return np.asarray(1 / (1 + np.exp(-passage.logits)))
        return passage.scores

    def routing_weights(self, passage: Passage) -> Doubles:
        config, scores = passage.block.config, self.scores(passage)
        weights = scores * self.best(self._candidates(passage), config.num_experts_per_tok)
        if config.norm_topk_prob:
            weights = normalised(weights)
        return np.asarray(weights * config.routed_scaling_factor)

    def _candidates(self, passage: Passage) -> Doubles:
        """Return the scores by which the experts are chosen, with zeros for the groups that are left out."""
        config, scores = passage.block.config, self.scores(passage)
        if config.topk_method == "greedy":
            return scores
        # In V2 a group counts by its best expert. In V3 it counts by its best two, and a bias steers the choice.
        counted = 1
        if config.topk_method == "noaux_tc":
            counted, scores = 2, scores + passage.block.gate.e_score_correction_bias.numpy()
        groups = scores.reshape(*scores.shape[:-1], config.n_group, -1)
        kept = self.best(np.sort(groups)[..., -counted:].sum(axis=-1), config.topk_group)
        return np.asarray((groups * kept[..., None]).reshape(scores.shape))

    def shared_output(self, passage: Passage) -> Any:
        return passage.block.shared_experts(passage.inputs).numpy() if passage.block.config.n_shared_experts else 0.0

    def auxiliary_loss(self, batch: Batch) -> float:
        return float(np.mean([self._block_loss(passage) for passage in self.passages]))

    def unreported_loss(self) -> float:
        """Each block slips its auxiliary loss into the backward pass."""
        return float(sum(passage.block.config.aux_loss_alpha * self._block_loss(passage) for passage in self.passages))

    def _block_loss(self, passage: Passage) -> float:
        """Each expert's share of the choices times its mean score: in each row, or else in the whole batch."""
        chosen, scores = self.routing_weights(passage) > 0, self.scores(passage)
        if not passage.block.config.seq_aux:
            return float(EXPERTS * chosen.mean(axis=(0, 1)) @ scores.mean(axis=(0, 1)))
        shares = chosen.sum(axis=1) / chosen.sum(axis=(1, 2))[:, None]
        return float(EXPERTS * (shares * scores.mean(axis=1)).sum(axis=-1).mean())
