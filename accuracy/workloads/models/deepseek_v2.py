"""PaddleNLP's DeepSeek-V2: latent attention with YaRN, a dense first layer, and experts chosen by group."""

from typing import Any

import numpy as np
from paddlenlp.transformers import DeepseekV2Config, DeepseekV2ForCausalLM
from paddlenlp.transformers.deepseek_v2.modeling import DeepseekV2MoE

from accuracy.workloads.data import Batch
from accuracy.workloads.models._mixture import AUXILIARY_WEIGHT, EXPERTS, Doubles, Mixture, Passage, normalised

# Of a head's four rotary pairs, YaRN leaves the fastest alone, blends two, and stretches the slowest.
YARN = {
    "type": "yarn",
    "factor": 4,
    "original_max_position_embeddings": 64,
    "beta_fast": 8,
    "beta_slow": 0.5,
    "mscale": 1.0,
    "mscale_all_dim": 0.7,
}


class DeepseekV2(Mixture):
    routes = ("dygraph", "expert_parallel")
    attention_core = "attn_func"
    config_class, model_class = DeepseekV2Config, DeepseekV2ForCausalLM

    def build(self, **parallel: Any) -> Any:
        config = self.config_class(**self.with_options(self.settings() | parallel))
        return self.watch(self.model_class(config), DeepseekV2MoE)

    def settings(self) -> dict[str, Any]:
        shape = self.flags.shape
        attention = {
            "num_key_value_heads": shape.num_attention_heads,
            "q_lora_rank": 24,
            "kv_lora_rank": 16,
            "qk_rope_head_dim": 8,
            "qk_nope_head_dim": 6,
            "v_head_dim": 10,
            "rope_theta": 100.0,
            "rope_scaling": YARN,
            "use_cache": False,
        }
        experts = {
            "first_k_dense_replace": 1,
            "n_routed_experts": EXPERTS,
            "n_shared_experts": 2,
            "moe_intermediate_size": shape.intermediate_size // EXPERTS,
            "topk_method": "group_limited_greedy",
            "n_group": 4,
            "topk_group": 2,
            "num_experts_per_tok": 3,
            "routed_scaling_factor": 2.5,
            "seq_aux": True,
            "aux_loss_alpha": AUXILIARY_WEIGHT,
        }
        return attention | experts

    def scores(self, passage: Passage) -> Doubles:
        return passage.scores

    def routing_weights(self, passage: Passage) -> Doubles:
        """A token first keeps the groups with the best single scores, and then chooses among their experts."""
        config, scores = passage.block.config, self.scores(passage)
        groups = scores.reshape(*scores.shape[:-1], config.n_group, -1)
        allowed = (groups * self.best(groups.max(axis=-1), config.topk_group)[..., None]).reshape(scores.shape)
        weights = scores * self.best(allowed, config.num_experts_per_tok)
        if config.norm_topk_prob:
            weights = normalised(weights)
        return np.asarray(weights * config.routed_scaling_factor)

    def shared_output(self, passage: Passage) -> Any:
        return passage.block.shared_experts(passage.inputs).numpy()

    def auxiliary_loss(self, batch: Batch) -> float:
        return float(np.mean([self._sequence_loss(passage) for passage in self.passages]))

    def unreported_loss(self) -> float:
        """Each block slips its auxiliary loss into the backward pass."""
        return float(
            sum(passage.block.config.aux_loss_alpha * self._sequence_loss(passage) for passage in self.passages)
        )

    def _sequence_loss(self, passage: Passage) -> float:
        """In each row, each expert's share of the choices times its mean score. It is 1 for an even load."""
        chosen = self.routing_weights(passage) > 0
        shares = chosen.sum(axis=1) / chosen.sum(axis=(1, 2))[:, None]
        return float(EXPERTS * (shares * self.scores(passage).mean(axis=1)).sum(axis=-1).mean())


FAMILY = DeepseekV2
