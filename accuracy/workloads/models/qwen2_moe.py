"""PaddleNLP's Qwen2-MoE: routed experts, and a shared one behind a gate of its own."""

from typing import Any

import paddle
from paddlenlp.transformers import Qwen2MoeConfig, Qwen2MoeForCausalLM
from paddlenlp.transformers.qwen2_moe.modeling import Qwen2MoeSparseMoEBlock

from accuracy.workloads.models._mixture import AUXILIARY_WEIGHT, EXPERTS, Doubles, Passage, SwitchBalanced, normalised


class Qwen2Moe(SwitchBalanced):
    routes = ("dygraph", "expert_parallel")
    attention_core = "attn_func"

    def build(self, **parallel: Any) -> Any:
        shape = self.flags.shape
        settings = {
            "num_key_value_heads": shape.num_attention_heads // 2,
            "num_experts": EXPERTS,
            "num_experts_per_tok": 2,
            "moe_intermediate_size": shape.intermediate_size // EXPERTS,
            "shared_expert_intermediate_size": shape.intermediate_size // 2,
            "norm_topk_prob": True,
            "output_router_logits": True,
            "router_aux_loss_coef": AUXILIARY_WEIGHT,
            # As for Llama, values at which both matter in a small model.
            "rope_theta": 100.0,
            "rms_norm_eps": 1e-3,
            "sliding_window": None,
            "use_cache": False,
        }
        model = Qwen2MoeForCausalLM(Qwen2MoeConfig(**self.with_options(settings | parallel)))
        return self.watch(model, Qwen2MoeSparseMoEBlock)

    def routing_weights(self, passage: Passage) -> Doubles:
        config, scores = passage.block.config, passage.scores
        weights: Doubles = scores * self.best(scores, config.num_experts_per_tok)
        return normalised(weights) if config.norm_topk_prob else weights

    def shared_output(self, passage: Passage) -> Any:
        share = paddle.nn.functional.sigmoid(passage.block.shared_expert_gate(passage.inputs))
        return (share * passage.block.shared_expert(passage.inputs)).numpy()


FAMILY = Qwen2Moe
