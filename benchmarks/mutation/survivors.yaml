# Why each surviving edit survives, for Paddle 3.3.1 and PaddleNLP 3.0.0b4. These readings are model-labelled.
# `blind`: with some other setting it would change the training or end it. `harmless`: with none.
blind:
  paddle/distributed/fleet/meta_optimizers/sharding_optimizer.py:604:48: It needs fleet's static sharding beside dp.
  paddle/distributed/fleet/meta_parallel/pipeline_parallel.py:2041:38: >-
    With 8 micro-batches on 3 stages, the quotient happens to equal the remainder.
  paddle/distributed/flex_checkpoint/dcp/load_state_dict.py:457:28: >-
    A flat slice is loaded through too large a buffer. That may matter with other shapes than ours.
  paddlenlp/trainer/unified_checkpoint/sharding_split_param_utils.py:85:30: >-
    It needs a parameter that sharding v2 spreads over three ranks, under the Trainer.
harmless:
  paddle/distributed/fleet/meta_parallel/pipeline_parallel.py:3633:32: Only the profiler uses this count.
  paddle/distributed/fleet/meta_parallel/pp_utils/p2p_communication.py:269:42: >-
    Each tp rank sends the whole tensor to the next stage, in place of its part.
  paddle/distributed/fleet/utils/tensor_fusion_helper.py:121:31: Only a message uses this size.
  paddle/distributed/flex_checkpoint/dcp/full_param.py:683:33: It moves the size at which tensors are sent in batches.
  paddle/distributed/flex_checkpoint/dcp/full_param.py:831:68: It moves the size at which tensors are sent in batches.
  paddle/distributed/flex_checkpoint/dcp/reshard_comm.py:215:19: It decides how often the progress is logged.
  paddle/optimizer/lr.py:2118:28: Where two phases meet, both give the same rate.
  paddlenlp/trainer/trainer.py:1518:43: Only the reported speed uses it.
  paddlenlp/trainer/trainer.py:1536:59: Only the reported speed uses it.
  paddlenlp/trainer/trainer.py:3275:71: It decides when the evaluation's results move to the host.
  paddlenlp/trainer/unified_checkpoint/load_save_single_card.py:140:37: The index states this size, and nothing reads it.
  paddlenlp/trainer/unified_checkpoint/utils.py:435:48: It moves the size at which one of two equal ways of merging is taken.
  paddlenlp/transformers/llama/modeling.py:577:23: Where two bands meet, both give the same frequency.
  paddlenlp/transformers/moe_gate.py:334:91: The groups are only ranked by this score, and halving it keeps their order.
  paddlenlp/transformers/moe_gate.py:522:64: In float32, neither 1e-20 nor 2e-20 changes a sum of probabilities.
