"""PaddleNLP's Llama: grouped-query attention, rotary positions, RMSNorm and SwiGLU. It has no dropout."""

from typing import Any

from paddlenlp.transformers import LlamaConfig, LlamaForCausalLM, LlamaForCausalLMPipe

from accuracy.workloads.errors import require
from accuracy.workloads.models.family import Family

OUTPUT_LAYER = "lm_head.weight"


class Llama(Family):
    routes: tuple[str, ...] = ("dygraph", "dygraph_fleet", "group_sharded", "pipeline", "context")
    attention_core = "attn_func"
    config_class, model_class, pipeline_class = LlamaConfig, LlamaForCausalLM, LlamaForCausalLMPipe
    embedding = "llama.embed_tokens.weight"

    def check(self) -> None:
        super().check()
        shape, mode = self.flags.shape, self.flags.mode
        require(
            shape.num_attention_heads % 2 == 0 and shape.hidden_size // shape.num_attention_heads % 2 == 0,
            f"{type(self).__name__} needs an even number of heads, each of even width",
        )
        require(
            shape.num_attention_heads % mode.mp_degree == 0 and shape.intermediate_size % mode.mp_degree == 0,
            "the heads and the intermediate size must be multiples of --mp_degree",
        )

    def config(self, **parallel: Any) -> Any:
        settings = {
            "num_key_value_heads": self.flags.shape.num_attention_heads // 2,
            # With the usual 10,000 and 1e-6, most pairs of a head would hardly turn in a short sequence,
            # and the epsilon would vanish beside the variance. A bug in either would then change nothing.
            "rope_theta": 100.0,
            "rms_norm_eps": 1e-3,
            "use_cache": False,
            "recompute_use_reentrant": True,
        }
        return self.config_class(**self.with_options(settings | parallel))

    def build(self, **parallel: Any) -> Any:
        return self.model_class(self.config(**parallel))

    def build_pipeline(self, **parallel: Any) -> Any:
        return self.pipeline_class(self.config(**parallel))

    def stage_parameters(self, pipeline: Any) -> dict[str, Any]:
        parameters = super().stage_parameters(pipeline)
        if pipeline.config.tie_word_embeddings and OUTPUT_LAYER in parameters:
            parameters[self.embedding] = parameters.pop(OUTPUT_LAYER)
        return parameters


FAMILY = Llama
