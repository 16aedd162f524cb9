"""PaddleNLP's Qwen2: Llama's design in code of its own, with biases on the queries, keys and values."""

from paddlenlp.transformers import Qwen2Config, Qwen2ForCausalLM, Qwen2ForCausalLMPipe

from accuracy.workloads.models.llama import Llama


class Qwen2(Llama):
    routes = ("dygraph", "dygraph_fleet", "group_sharded", "pipeline")
    config_class, model_class, pipeline_class = Qwen2Config, Qwen2ForCausalLM, Qwen2ForCausalLMPipe
    embedding = "qwen2.embed_tokens.weight"


FAMILY = Qwen2
