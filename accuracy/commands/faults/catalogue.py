"""The bugs that `faults` plants, and the harmless changes that must pass. workloads/faults/ has their code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from accuracy.results.findings import Kind
from accuracy.results.model import Stage

FORWARD, GRADIENT, SCHEDULE, OPTIMIZER = Stage.FORWARD, Stage.GRADIENT, Stage.SCHEDULE, Stage.OPTIMIZER
RESUMED_TRAINER = "acc_trainer_float16_resume"


@dataclass(frozen=True)
class Fault:
    name: str
    run: str
    # The stage of a numeric fault, or the finding that a fault of the harness must cause. The judge is told neither.
    shows_as: Stage | Kind
    about: str


@dataclass(frozen=True)
class Control:
    name: str
    run: str
    env: Mapping[str, str] = field(default_factory=dict)
    flags: Sequence[str] = ()


FAULTS = (
    Fault("labels_shifted", "acc_single_static", FORWARD, "The labels are one position off"),
    Fault("mask_ignored", "acc_accumulate_whole", FORWARD, "Masked positions count in the loss"),
    Fault("same_shard_twice", "acc_dp_dygraph", FORWARD, "Both ranks get the first half of the batch"),
    Fault("causal_mask_leaks", "acc_single_static", FORWARD, "Each position sees the next"),
    Fault("weights_untied", "acc_single_dygraph", FORWARD, "The output layer has weights of its own"),
    Fault("weight_transposed", "acc_dp_static", FORWARD, "One square matrix is loaded transposed"),
    Fault("dropout_left_on", "acc_single_dygraph", FORWARD, "Hidden dropout stays at 0.1"),
    Fault("layer_norm_epsilon", "acc_mp_static", FORWARD, "The norms use 1e-6 for 1e-5"),
    Fault("vocabulary_offset", "acc_vocabulary_split_loss", FORWARD, "Rank 1 looks its tokens up one row off"),
    Fault("rope_turns_backwards", "acc_llama_single", FORWARD, "RoPE turns by the negative angle"),
    Fault("kv_heads_tiled", "acc_llama_single", FORWARD, "Queries are paired with the wrong key/value heads"),
    Fault("padding_attended", "acc_llama_single", FORWARD, "The attention mask is not passed on"),
    Fault("epochs_not_reshuffled", "acc_llama_single", FORWARD, "The sampler repeats its first epoch"),
    Fault("ring_blocks_weigh_the_same", "context+layout=ring", FORWARD, "The ring averages its blocks of attention"),
    Fault("lora_scale_dropped", "acc_lora_tp", FORWARD, "Row-parallel adapters are not scaled"),
    Fault("mp_ranks_share_masks", "acc_dropout_mp", FORWARD, "The mp ranks drop the same places of different heads"),
    Fault("generator_lost", "acc_dropout_resume", FORWARD, "Dropout starts its masks again on resume"),
    Fault("tied_weight_not_broadcast", "acc_llama_tied_pp", FORWARD, "The last stage never gets the tied embedding"),
    Fault("all_reduce_missing", "acc_dp_dygraph", GRADIENT, "No gradient is reduced"),
    Fault("all_reduce_misses_one", "acc_dp_dygraph", GRADIENT, "One matrix's gradient is not reduced"),
    Fault("sum_for_mean", "acc_dp_dygraph", GRADIENT, "The ranks' gradients are added, not averaged"),
    Fault("sum_for_mean_static", "acc_fleet_dp_static", GRADIENT, "The same, in fleet's meta-optimizer"),
    Fault("mean_of_means", "acc_accumulate_micro", GRADIENT, "Uneven micro-batches weigh the same"),
    Fault("replicas_counted_twice", "acc_mp_dygraph", GRADIENT, "Each mp rank adds the whole tensors to the norm"),
    Fault("sequence_sync_missing", "acc_mp_sp_dygraph", GRADIENT, "Sequence parallel leaves the norms unreduced"),
    Fault("gradients_not_cleared", "acc_single_dygraph", GRADIENT, "Gradients pile up from step to step"),
    Fault("recompute_draws_new_masks", "acc_dropout_recompute_full_attn", GRADIENT, "Recompute drops other places"),
    Fault("chunk_gradient_lost", "acc_interleaved_1f1b", GRADIENT, "One micro-batch never reaches the first chunk"),
    Fault("schedule_off_by_one", "acc_single_static", SCHEDULE, "The schedule starts at 0, not 1"),
    Fault("schedule_never_steps", "acc_dp_static", SCHEDULE, "The rate stays that of step 1"),
    Fault("schedule_restarted", "acc_resume_dygraph", SCHEDULE, "The warm-up starts again on resume"),
    Fault("clipping_per_tensor", "acc_single_static", OPTIMIZER, "Each tensor is clipped by its own norm"),
    Fault("clipping_on_one_rank", "acc_dp_dygraph", OPTIMIZER, "Only rank 0 clips"),
    Fault("clipping_never_applied", "acc_sharding_static", OPTIMIZER, "The norm is computed and never used"),
    Fault("decay_dropped", "acc_mp_static", OPTIMIZER, "No weight decays"),
    Fault("decay_on_norms", "acc_single_dygraph", OPTIMIZER, "Biases and norms decay too"),
    Fault("wrong_beta1", "acc_single_dygraph", OPTIMIZER, "0.95 for 0.8"),
    Fault("wrong_beta2", "acc_single_static", OPTIMIZER, "0.99 for 0.95"),
    Fault("wrong_epsilon", "acc_sharding_static", OPTIMIZER, "1e-6 for 1e-5"),
    Fault("moments_lost", "acc_resume_dygraph", OPTIMIZER, "Adam's state is not restored on resume"),
    Fault("moments_lost_static", "acc_resume_static", OPTIMIZER, "The same, in a static graph"),
    Fault("moments_lost_in_reshard", "acc_reshard_v1_to_v2", OPTIMIZER, "First moments are zero under the new layout"),
    Fault("frozen_weights_train", "acc_lora_single", Kind.FACT_OUT_OF_BOUNDS, "LoRA freezes nothing"),
    Fault("amsgrad_ignored", "acc_components", Kind.FACT_OUT_OF_BOUNDS, "AdamW ignores `amsgrad`"),
    Fault("norm_backward_incomplete", "acc_gradients", Kind.FACT_OUT_OF_BOUNDS, "RMSNorm's divisor has no gradient"),
    Fault("expert_groups_ignored", "acc_deepseek_single", FORWARD, "Tokens choose among the experts of all groups"),
    Fault("aux_loss_dropped", "acc_deepseek_single", GRADIENT, "The load-balancing loss has no gradient"),
    Fault("expert_gradients_stay_home", "acc_qwen_ep", GRADIENT, "The backward pass leaves out the all-to-all"),
    Fault("expert_parallel_silently_off", "acc_qwen_ep", Kind.MODE_NOT_PROVEN, "Each rank holds all experts"),
    Fault("scale_falls_early", "acc_scaler_single", Kind.OUT_OF_TOLERANCE, "One overflow halves the loss scale"),
    Fault("master_weights_dropped", "acc_bfloat16_single", Kind.MISSING_FACT, "AdamW updates the 16-bit weights"),
    Fault("trainer_repeats_batches", RESUMED_TRAINER, FORWARD, "The Trainer resumes at the start of the epoch"),
    Fault("scale_lost_on_resume", RESUMED_TRAINER, Kind.OUT_OF_TOLERANCE, "The loss scale starts afresh"),
    Fault("master_weights_rounded_on_resume", RESUMED_TRAINER, Kind.FACT_OUT_OF_BOUNDS, "They return in 16 bits"),
    Fault("worker_hangs", "acc_single_dygraph", Kind.STALLED, "The worker stops responding at step 12"),
    Fault("worker_dies", "acc_dp_dygraph", Kind.CRASH, "Rank 1 is killed at step 12"),
    Fault("worker_stops_early", "acc_single_dygraph", Kind.MISSING_STEP, "The worker exits with 0 at step 12"),
    Fault("sharding_silently_off", "acc_sharding_static", Kind.MODE_NOT_PROVEN, "Nothing is sharded"),
    Fault("recompute_silently_off", "acc_recompute_core_attn", Kind.MODE_NOT_PROVEN, "Nothing is recomputed"),
    Fault("interleaving_silently_off", "acc_interleaved_1f1b", Kind.MODE_NOT_PROVEN, "Each stage is one chunk"),
)

CONTROLS = (
    Control("two_threads", "acc_single_dygraph", env={"OMP_NUM_THREADS": "2"}),
    Control("other_micro_batches", "acc_dp_dygraph", flags=["--micro_batch_size", "1"]),
    Control("other_mkl_path", "acc_single_static", env={"MKL_CBWR": "AUTO"}),
)
