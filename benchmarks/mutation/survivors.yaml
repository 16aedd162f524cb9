# Why each surviving edit survives, for Paddle 3.3.1 and PaddleNLP 3.0.0b4. These readings are model-labelled.
# `blind`: with some other setting it would change the training or end it. `harmless`: with none.
blind:
  paddle/distributed/fleet/meta_optimizers/dygraph_optimizer/hybrid_parallel_optimizer.py:244:12: >-
    It scales the gradients by two millionths, which is within the limits.
  paddle/distributed/fleet/meta_optimizers/sharding_optimizer.py:604:48: It needs fleet's static sharding beside dp.
  paddle/distributed/fleet/meta_parallel/pipeline_parallel.py:2041:38: >-
    With 8 micro-batches on 3 stages, the quotient happens to equal the remainder.
  paddle/distributed/flex_checkpoint/dcp/load_state_dict.py:457:28: >-
    A flat slice is loaded through too large a buffer. That may matter with other shapes than ours.
  paddle/distributed/flex_checkpoint/dcp/resharder.py:187:26: It needs two files of metadata that name one tensor.
  paddlenlp/transformers/llama/modeling_pp.py:399:31: "`acc_trainer_sp_pp` catches it, but is not among the runs that are tried."
  paddlenlp/trainer/unified_checkpoint/sharding_split_param_utils.py:85:30: >-
    It needs a parameter that sharding v2 spreads over three ranks, under the Trainer.
harmless:
  paddle/distributed/fleet/meta_parallel/pipeline_parallel.py:1292:32: Only the profiler uses this count.
  paddle/distributed/fleet/meta_parallel/pipeline_parallel.py:3633:32: Only the profiler uses this count.
  paddle/distributed/fleet/meta_parallel/pp_utils/p2p_communication.py:269:42: >-
    Each tp rank sends the whole tensor to the next stage, in place of its part.
  paddle/distributed/fleet/meta_parallel/sharding/group_sharded_fully_shard.py:96:35: Nothing reads the optimizer's copy of this factor.
  paddle/distributed/fleet/meta_parallel/sharding/group_sharded_stage3.py:467:26: It moves the size at which a parameter is sliced.
  paddle/distributed/fleet/utils/tensor_fusion_helper.py:121:31: Only a message uses this size.
  paddle/distributed/flex_checkpoint/dcp/full_param.py:683:33: It moves the size at which tensors are sent in batches.
  paddle/distributed/flex_checkpoint/dcp/full_param.py:831:68: It moves the size at which tensors are sent in batches.
  paddle/distributed/flex_checkpoint/dcp/reshard_comm.py:215:19: It decides how often the progress is logged.
  paddle/distributed/flex_checkpoint/dcp/reshard_comm.py:393:26: These numbers only tell batches of messages apart.
  paddle/distributed/parallel.py:456:47: It moves the size at which gradients are reduced together.
  paddle/optimizer/lr.py:2118:28: Where two phases meet, both give the same rate.
  paddlenlp/peft/lora/lora_layers.py:205:33: The output is repeated once more, and then cut to the same length.
  paddlenlp/trainer/trainer.py:875:24: Only a message uses this count.
  paddlenlp/trainer/trainer.py:1518:43: Only the reported speed uses it.
  paddlenlp/trainer/trainer.py:1536:59: Only the reported speed uses it.
  paddlenlp/trainer/trainer.py:3275:71: It decides when the evaluation's results move to the host.
  paddlenlp/trainer/unified_checkpoint/load_save_single_card.py:140:37: The index states this size, and nothing reads it.
  paddlenlp/trainer/unified_checkpoint/unified_checkpoint.py:557:44: The index states this size, and nothing reads it.
  paddlenlp/trainer/unified_checkpoint/utils.py:435:48: It moves the size at which one of two equal ways of merging is taken.
  paddlenlp/transformers/deepseek_v2/modeling.py:366:32: YaRN replaces these frequencies, and the other kinds of RoPE crash anyway.
  paddlenlp/transformers/llama/modeling.py:577:23: Where two bands meet, both give the same frequency.
  paddlenlp/transformers/moe_gate.py:334:91: The groups are only ranked by this score, and halving it keeps their order.
  paddlenlp/transformers/moe_gate.py:522:64: In float32, neither 1e-20 nor 2e-20 changes a sum of probabilities.
  paddlenlp/transformers/ring_flash_attention.py:60:81: With two buffers, the next is also the one before.
