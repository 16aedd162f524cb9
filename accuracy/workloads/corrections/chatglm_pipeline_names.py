"""Give the layers of ChatGLMv2's pipeline the names that they have in a checkpoint of the whole model."""

from typing import Any

from paddlenlp.transformers.chatglm_v2.modeling_pp import ChatGLMv2ForCausalLMPipe

from accuracy.workloads.patching import expect_in_source

EFFECT = "ChatGLMv2's pipeline names its weights as the whole model does"


def install() -> None:
    expect_in_source(ChatGLMv2ForCausalLMPipe, '"encoder.final_layernorm"')
    stock = ChatGLMv2ForCausalLMPipe.add_sequential_layer

    def with_prefix(pipeline: Any, layer: Any, name: str) -> None:
        stock(pipeline, layer, f"chatglm_v2.{name}")

    ChatGLMv2ForCausalLMPipe.add_sequential_layer = with_prefix
