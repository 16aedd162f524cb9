"""Repeat a key/value head that tensor parallel cannot split for this rank's queries only.

Llama works out how many queries share a head before it divides the queries among the ranks. Each rank then
repeats its one head for all ranks' queries, and the shapes do not match.
"""

from typing import Any

from paddlenlp.transformers.llama.modeling import LlamaAttention

from accuracy.workloads.patching import expect_in_source

EFFECT = "a key/value head that tp ranks share is repeated for this rank's queries only"


def install() -> None:
    expect_in_source(LlamaAttention, "self.kv_indices", "repeat_kv(key_states, self.num_key_value_groups)")
    stock = LlamaAttention.__init__

    def with_own_groups(attention: Any, *args: Any, **kwargs: Any) -> None:
        stock(attention, *args, **kwargs)
        if attention.kv_indices is not None:
            attention.num_key_value_groups = attention.num_heads // len(attention.kv_indices)

    LlamaAttention.__init__ = with_own_groups
