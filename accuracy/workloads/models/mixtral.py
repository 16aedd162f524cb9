"""PaddleNLP's Mixtral: each token takes its two best experts, with weights that sum to one."""

from typing import Any

from paddlenlp.transformers import MixtralConfig, MixtralForCausalLM
from paddlenlp.transformers.mixtral.modeling import MixtralSparseMoeBlock

from accuracy.workloads.models._mixture import AUXILIARY_WEIGHT, EXPERTS, Doubles, Passage, SwitchBalanced, normalised


class Mixtral(SwitchBalanced):
    # An expert that gets no token on a rank takes no part in that rank's backward pass.
    has_unused_parameters = True

    def build(self, **parallel: Any) -> Any:
        settings = {
            "num_key_value_heads": self.flags.shape.num_attention_heads // 2,
            "num_local_experts": EXPERTS,
            "num_experts_per_tok": 2,
            "output_router_logits": True,
            "router_aux_loss_coef": AUXILIARY_WEIGHT,
            # As for Llama, values at which both matter in a small model.
            "rope_theta": 100.0,
            "rms_norm_eps": 1e-3,
            "use_cache": False,
        }
        model = MixtralForCausalLM(MixtralConfig(**self.with_options(settings | parallel)))
        return self.watch(model, MixtralSparseMoeBlock)

    def watch_routing(self, block: Any) -> None:
        self.watch_experts(block)

    def routing_weights(self, passage: Passage) -> Doubles:
        scores = passage.scores
        return normalised(scores * self.best(scores, passage.block.top_k))


FAMILY = Mixtral
