"""PaddleNLP's DeepSeek-V3: V2's layers with sigmoid scores, and a bias that steers which experts are chosen."""

from typing import Any

import numpy as np
from paddlenlp.transformers import DeepseekV3Config, DeepseekV3ForCausalLM

from accuracy.workloads.models._mixture import Doubles, Passage, normalised
from accuracy.workloads.models.deepseek_v2 import DeepseekV2


class DeepseekV3(DeepseekV2):
    config_class, model_class = DeepseekV3Config, DeepseekV3ForCausalLM

    def settings(self) -> dict[str, Any]:
        routing = {"scoring_func": "sigmoid", "topk_method": "noaux_tc", "norm_topk_prob": True}
        # The queries are not compressed, so that the two families take both of the attention's paths between them.
        return super().settings() | routing | {"n_group": 2, "topk_group": 1, "q_lora_rank": None}

    def scores(self, passage: Passage) -> Doubles:
        """The paper's sequence loss normalises these over the experts. PaddleNLP's does not, and so ours does not."""
        return np.asarray(1 / (1 + np.exp(-passage.logits)))

    def routing_weights(self, passage: Passage) -> Doubles:
        """A group counts by its two best experts. The bias takes part in the choice, and not in the weights."""
        config, scores = passage.block.config, self.scores(passage)
        biased = scores + passage.block.gate.e_score_correction_bias.numpy()
        groups = biased.reshape(*scores.shape[:-1], config.n_group, -1)
        kept = self.best(np.sort(groups)[..., -2:].sum(axis=-1), config.topk_group)
        chosen = self.best((groups * kept[..., None]).reshape(scores.shape), config.num_experts_per_tok)
        weights = normalised(scores * chosen) if config.norm_topk_prob else scores * chosen
        return np.asarray(weights * config.routed_scaling_factor)


FAMILY = DeepseekV3
