"""Add up the ranks' gradients of DeepSeek's rotary key, which all heads share.

The key is the last columns of `kv_a_proj_with_mqa`, a plain `Linear` on every rank. Each rank's gradient holds only
the part that comes from its own heads, and nothing reduces it.
"""

from typing import Any

import paddle
from paddle.distributed import fleet
from paddle.distributed.fleet.layers.mpu import mp_ops
from paddlenlp.transformers.deepseek_v2.modeling import DeepseekV2Attention

from accuracy.workloads.patching import expect_in_source

EFFECT = "the gradients of the rotary key that tp ranks share are added up"


def install() -> None:
    expect_in_source(DeepseekV2Attention.forward, "compressed_kv, k_pe = paddle.split(")
    stock = DeepseekV2Attention.__init__

    def with_reduced_gradient(attention: Any, *args: Any, **kwargs: Any) -> None:
        stock(attention, *args, **kwargs)

        def reduce_gradient(_layer: Any, _inputs: Any, output: Any) -> Any:
            compressed, key = paddle.split(output, [attention.kv_lora_rank, attention.qk_rope_head_dim], axis=-1)
            group = fleet.get_hybrid_communicate_group().get_model_parallel_group()
            return paddle.concat([compressed, mp_ops._c_identity(key.contiguous(), group=group)], axis=-1)

        if attention.config.tensor_parallel_degree > 1:
            attention.kv_a_proj_with_mqa.register_forward_post_hook(reduce_gradient)

    DeepseekV2Attention.__init__ = with_reduced_gradient
