"""Let GPT load its own checkpoint under tensor parallel. Its output layer is split as the embedding that it is."""

from typing import Any

from paddlenlp.transformers.gpt.modeling import GPTPretrainedModel

from accuracy.workloads.patching import expect_in_source

EFFECT = "GPT splits the `lm_head.weight` of a checkpoint as it does the embedding"


def install() -> None:
    stock = GPTPretrainedModel._get_tensor_parallel_mappings
    expect_in_source(stock, '"word_embeddings.weight"')

    def with_head(config: Any, is_split: bool = True) -> dict[str, Any]:
        actions: dict[str, Any] = stock(config, is_split)
        return actions | {"lm_head.weight": actions["word_embeddings.weight"]}

    GPTPretrainedModel._get_tensor_parallel_mappings = staticmethod(with_head)
