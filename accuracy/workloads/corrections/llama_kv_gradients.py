"""Add up the ranks' gradients of keys and values that tensor parallel cannot split.

With fewer key/value heads than ranks, Llama keeps both projections whole on every rank. Each rank's gradient
then holds only the part that comes from its own queries, and nothing reduces it.
"""

from typing import Any

from paddle.distributed import fleet
from paddle.distributed.fleet.layers.mpu import mp_ops
from paddlenlp.transformers.llama.modeling import LlamaAttention

from accuracy.workloads.patching import expect_in_source

EFFECT = "the gradients of keys and values that tp ranks share are added up"


def install() -> None:
    expect_in_source(LlamaAttention, "self.kv_indices", "self.k_proj = Linear(")
    stock = LlamaAttention.__init__

    def with_reduced_gradients(attention: Any, *args: Any, **kwargs: Any) -> None:
        stock(attention, *args, **kwargs)
        if attention.kv_indices is not None:
            attention.k_proj.register_forward_post_hook(_reduce_gradient)
            attention.v_proj.register_forward_post_hook(_reduce_gradient)

    LlamaAttention.__init__ = with_reduced_gradients


def _reduce_gradient(_layer: Any, _inputs: Any, output: Any) -> Any:
    return mp_ops._c_identity(output, group=fleet.get_hybrid_communicate_group().get_model_parallel_group())
