# Why each surviving edit survives, for Paddle 3.3.1 and PaddleNLP 3.0.0b4. These readings are model-labelled.
# `blind`: with some other setting it would change the training or end it. `harmless`: with none.
blind:
  paddle/distributed/fleet/meta_optimizers/dygraph_optimizer/dygraph_sharding_optimizer.py:1417:42: >-
    It matters when sharding v2 saves a padded parameter that is not the first of its buffer.
  paddle/distributed/fleet/meta_optimizers/sharding_optimizer.py:1194:23: >-
    It would crash if fleet's static sharding cut the model into two segments or more.
  paddle/distributed/fleet/meta_parallel/pipeline_parallel.py:2599:42: >-
    The count times the overlapped gradient sync, which needs an interleaved pipeline with dp or sharding.
  paddle/distributed/fleet/meta_parallel/sharding/group_sharded_optimizer_stage2.py:437:41: >-
    Stage 2's buffer comes out too small only with large or unaligned parameters.
  paddlenlp/trainer/trainer.py:382:82: It would crash for a Trainer that is built with callbacks.
  paddlenlp/trainer/trainer.py:780:35: A Trainer whose max_steps is less than one epoch would take no step.
  paddlenlp/trainer/trainer_utils.py:138:8: A rank's seed. It needs the Trainer with dropout and segment parallel.
  paddlenlp/trainer/trainer_utils.py:140:8: A rank's seed. It needs the Trainer with dropout and dp.
  paddlenlp/trainer/trainer_utils.py:150:29: A rank's seed. It needs the Trainer with dropout, dp and segment parallel.
  paddlenlp/trainer/trainer_utils.py:150:40: A rank's seed. It needs the Trainer with dropout, dp and pp.
  paddlenlp/transformers/deepseek_v2/modeling.py:1470:67: It needs DeepSeek with tensor parallel.
  paddlenlp/transformers/deepseek_v2/modeling.py:1481:82: It needs DeepSeek's layers for multi-token prediction.
  paddlenlp/transformers/optimization.py:114:28: With no warm-up, the first rate would be 0.
  paddlenlp/transformers/qwen2/modeling.py:212:48: The factor is 1 except for Qwen2 in float16.
  paddlenlp/transformers/qwen2_moe/modeling.py:1203:67: It needs Qwen2-MoE with tensor parallel.
harmless:
  paddle/distributed/fleet/meta_parallel/sharding/group_sharded_stage3.py:484:26: >-
    More padding, which still divides by the ranks. Only the order of a sum changes.
  paddle/distributed/fleet/utils/sequence_parallel_utils.py:185:16: A count down meets the same multiples as a count up.
  paddle/distributed/parallel.py:456:40: A bucket of gradients is 0.1% larger.
  paddle/optimizer/lr.py:1629:48: ReduceOnPlateau only prints and saves this count.
  paddlenlp/trainer/trainer.py:769:90: Only the reported batch size and throughput use it.
  paddlenlp/trainer/trainer.py:981:53: At equality, the value is replaced by itself.
  paddlenlp/trainer/trainer_utils.py:377:26: Only the reported speed uses it.
  paddlenlp/trainer/unified_checkpoint/utils.py:380:46: It moves the size at which one of two equal ways of merging is taken.
