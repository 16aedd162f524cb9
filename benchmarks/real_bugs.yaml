# Bugs that Paddle and PaddleNLP had and fixed, for real_bugs.py. Each was found by comparing an older release with the
# installed one, or in a merged pull request, and `had_it` says which. Replacing each `old` in `file` by `new` puts the
# bug back: it is the smallest edit with that effect, and not the old code. `runs` is a regular expression for the runs
# of `check --all` that are tried. Bugs whose edit changes no number in the installed version, or needs another device,
# are left out.

# Paddle

sequence_hook_on_frozen:
  effect: Sequence parallel puts its gradient hook on a frozen norm too, and crashes.
  had_it: paddlepaddle 2.6.2
  file: paddle/distributed/fleet/utils/sequence_parallel_utils.py
  old: is_sequence_parallel_parameter(p) and not p.stop_gradient
  new: is_sequence_parallel_parameter(p)
  runs: ^finetuning\+relation=adapters_sp$
sequence_split_axis:
  effect: The linear layers of sequence parallel do not say along which axis their weight is split.
  had_it: paddlepaddle 3.0.0
  file: paddle/distributed/fleet/utils/sequence_parallel_utils.py
  old: self.weight.split_axis =
  new: _ =
  runs: ^families\+family=qwen2\+relation=sp$
state_saved_after_loading:
  effect: An optimizer that has loaded its state and not yet stepped saves no moments.
  had_it: paddlepaddle 2.6.2
  file: paddle/optimizer/optimizer.py
  old: "if len(self._accumulators) == 0 and len(self._accumulators_holder) > 0:"
  new: "if False:"
  runs: ^trainer-options\+recipe=stream\+checkpoint=unified_twice
recompute_numpy_state:
  effect: Recompute does not restore NumPy's generator, so a layer that draws from it differs in the second pass.
  had_it: paddlepaddle 3.0.0
  file: paddle/distributed/fleet/recompute/recompute.py
  old: "    np.random.set_state(numpy_state)\n"
  new: ""
  runs: ^acc_components$
recompute_last_segment:
  effect: The last segment of `recompute_sequential` gets its arguments as one tuple.
  had_it: paddlepaddle 3.0.0
  file: paddle/distributed/fleet/recompute/recompute.py
  old: len(functions) - 1, functions)(*args)
  new: len(functions) - 1, functions)(args)
  runs: ^acc_components$
pipeline_loss_after_prediction:
  effect: After `eval_batch(compute_loss=False)`, a pipeline goes on training without its loss.
  had_it: paddlepaddle 3.0.0
  file: paddle/distributed/fleet/meta_parallel/pipeline_parallel.py
  old: self._compute_loss = origin_compute_loss
  new: pass
  runs: ^fleet\+layout=pp\+.*weights=frozen
pipeline_shared_without_gradient:
  effect: A stage whose copy of a shared weight got no gradient crashes in the all-reduce.
  had_it: paddlepaddle 3.0.0
  file: paddle/distributed/fleet/meta_parallel/parallel_layers/pp_layers.py
  old: "if param.grad is None:"
  new: "if False:"
  runs: ^fleet\+layout=pp\+.*weights=(shared|frozen)
pipeline_sync_order:
  effect: The stages order their shared weights by names that differ between them, and so exchange the wrong ones.
  had_it: paddlepaddle 3.2.0
  file: paddle/distributed/fleet/meta_optimizers/dygraph_optimizer/hybrid_parallel_optimizer.py
  old: p.color["shared_weight_name"]
  new: p.name
  runs: ^fleet\+layout=tp_pp\+.*weights=frozen
stage1_unused_parameter:
  effect: Sharding stage 1 leaves out the reduction of a gradient that this rank lacks, though another rank has it.
  had_it: paddlepaddle 3.0.0
  file: paddle/distributed/fleet/meta_optimizers/dygraph_optimizer/dygraph_sharding_optimizer.py
  old: "if g_var is None:"
  new: "if False:"
  runs: ^fleet\+layout=sharding1\+.*weights=unused
v2_empty_slice:
  effect: Sharding v2 puts the slices of length zero into a sharded checkpoint.
  had_it: paddlepaddle 3.2.0
  file: paddle/distributed/fleet/meta_optimizers/dygraph_optimizer/dygraph_sharding_optimizer.py
  old: "if flattened_range.stop - flattened_range.start == 0:"
  new: "if False:"
  runs: ^acc_v2_empty_slice$
shared_moments_name:
  effect: A sharded checkpoint files the moments of a shared weight under the last of its names, and not the first.
  had_it: paddlepaddle 3.2.0
  file: paddle/optimizer/adamw.py
  old: "if v.local_tensor.name not in static_to_struct_mapping:"
  new: "if True:"
  runs: ^acc_components$
stage3_output_without_gradient:
  effect: Sharding stage 3 returns a gradient for a layer's output that takes none.
  had_it: paddlepaddle 3.2.0
  file: paddle/distributed/fleet/meta_parallel/sharding/group_sharded_stage3.py
  old: "if grad_none[i]:"
  new: "if False:"
  runs: ^fleet\+layout=stage3\+
sharded_loader_second_epoch:
  effect: The loader of semi-automatic parallel is empty from its second epoch on.
  had_it: paddlepaddle 3.2.0
  file: paddle/distributed/auto_parallel/api.py
  old: "        self.iter = None\n        return self\n"
  new: "        return self\n"
  runs: ^acc_components$
sharded_moments_lose_names:
  effect: "`shard_optimizer` renames the moments that it splits, so that a checkpoint cannot be matched with them."
  had_it: paddlepaddle 2.6.2
  file: paddle/distributed/auto_parallel/api.py
  old: "].name = origin_accumulator_name"
  new: "].name"
  runs: ^semi-auto\+layout=stage[12].*checkpoint=sharded
random_sampler_count:
  effect: Without replacement, `RandomSampler` yields every sample, whatever its `num_samples`.
  had_it: paddlepaddle 2.6.2
  file: paddle/io/dataloader/sampler.py
  old: np.arange(n), self.num_samples, replace=False
  new: np.arange(n), n, replace=False
  runs: ^acc_components$
warmup_inner_state:
  effect: "`LinearWarmup` does not restore the schedule that it wraps."
  had_it: Paddle before pull request 28280
  file: paddle/optimizer/lr.py
  old: self.learning_rate.set_state_dict(state_dict["LinearWarmup_LR"])
  new: pass
  runs: ^acc_components$
shared_weight_in_norm:
  effect: The global norm counts a weight that pipeline stages share once for each of them.
  had_it: Paddle before pull request 36144
  file: paddle/distributed/fleet/meta_optimizers/dygraph_optimizer/hybrid_parallel_optimizer.py
  old: "if not_shared_enable:"
  new: "if True:"
  runs: ^fleet\+layout=pp\+.*weights=(shared|frozen)

# PaddleNLP

llama_rope_theta:
  effect: Llama ignores `rope_theta`.
  had_it: paddlenlp 2.7.2
  file: paddlenlp/transformers/llama/modeling.py
  old: base=self.config.rope_theta
  new: base=10000
  runs: ^families\+plain$
llama_head_seed:
  effect: The ranks of tensor parallel draw Llama's split weights from the same generator.
  had_it: paddlenlp 2.6.1
  file: paddlenlp/transformers/llama/modeling.py
  old: "if layer.weight.is_distributed:"
  new: "if False:"
  runs: ^families\+relation=tp_random$
gpt_flash_dropout:
  effect: GPT's flash attention drops at the rate of the hidden states.
  had_it: paddlenlp 2.6.1
  file: paddlenlp/transformers/gpt/modeling.py
  old: dropout=self.config.attention_probs_dropout_prob,
  new: dropout=self.config.hidden_dropout_prob,
  runs: family=gpt\+relation=fused$
gpt_past_length:
  effect: With a cache, GPT takes the number of heads for the number of earlier tokens.
  had_it: paddlenlp 2.6.1
  file: paddlenlp/transformers/gpt/modeling.py
  old: past_length = past_key_values[0][0].shape[1]
  new: past_length = past_key_values[0][0].shape[-2]
  runs: family=gpt\+relation=(generation|inputs)$
qwen_positions:
  effect: QWen's attention ignores `position_ids`.
  had_it: paddlenlp 2.6.1
  file: paddlenlp/transformers/qwen/modeling.py
  old: cos, sin, position_ids=position_ids)
  new: cos, sin, position_ids=None)
  runs: family=qwen\+relation=(generation|inputs)$
qwen2_split_logits_without_labels:
  effect: Without labels, Qwen2 gathers the logits that a criterion outside the model takes for split.
  had_it: paddlenlp 3.0.0b0
  file: paddlenlp/transformers/qwen2/modeling.py
  old: self.config.tensor_parallel_output and self.config.tensor_parallel_degree > 1
  new: self.config.tensor_parallel_output and labels is not None
  runs: family=qwen2\+relation=tp$
bloom_split_loss:
  effect: Bloom's loss takes the logits for split, whatever `tensor_parallel_output` says.
  had_it: paddlenlp 2.6.1
  file: paddlenlp/transformers/bloom/modeling.py
  old: tensor_parallel_output=config.tensor_parallel_output,
  new: tensor_parallel_output=True,
  runs: family=bloom\+relation=tp$
chatglm_head_not_marked:
  effect: ChatGLMv2 does not mark its split output layer, so fleet broadcasts one half over the other.
  had_it: paddlenlp 3.0.0b3
  file: paddlenlp/transformers/chatglm_v2/modeling.py
  old: self.weight.is_distributed = True if (vocab_size != config.vocab_size) else False
  new: pass
  runs: family=chatglm_v2\+relation=tp_random$
chatglm_positions_in_16_bits:
  effect: ChatGLMv2 rounds its rotary angles to the model's type, which in 16 bits cannot tell late positions apart.
  had_it: paddlenlp 3.0.0b2
  file: paddlenlp/transformers/chatglm_v2/modeling.py
  old: paddle.outer(seq_idx, theta).astype("float32")
  new: paddle.outer(seq_idx, theta).astype(self.default_dtype).astype("float32")
  runs: ^acc_components$
z_loss_overflow:
  effect: The router's z-loss overflows on large logits.
  had_it: paddlenlp 3.0.0b3
  file: paddlenlp/transformers/moe_gate.py
  old: paddle.logsumexp(logits, axis=1)
  new: logits.exp().sum(1).log()
  runs: ^acc_components$
tied_pipeline_start:
  effect: After PaddleNLP draws a pipeline's weights, the two copies of a tied embedding differ.
  had_it: paddlenlp 2.6.1
  file: paddlenlp/transformers/model_utils.py
  old: "            self._synchronize_shared_weights()\n"
  new: "            pass\n"
  runs: ^trainer-dropout\+layout=pp$
threads_lose_weights:
  effect: Loading safetensors with several threads keeps only what the last thread read.
  had_it: paddlenlp 3.0.0b3
  file: paddlenlp/transformers/model_utils.py
  old: state_dict.update(res_state_dict)
  new: state_dict = res_state_dict
  runs: ^families\+relation=fused$
lora_not_disabled:
  effect: Under sequence parallel, LoRA's adapters cannot be disabled, so DPO's reference is the policy.
  had_it: paddlenlp 3.0.0b0
  file: paddlenlp/peft/lora/lora_layers.py
  old: "if not self.merged and not self.disable_lora:"
  new: "if not self.merged:"
  runs: ^finetuning\+relation=adapters_sp$
lora_saving_changes_config:
  effect: Saving merged adapters marks the live model as not split, so the next save keeps one rank's half.
  had_it: paddlenlp 2.6.1
  file: paddlenlp/peft/lora/lora_model.py
  old: LoRAConfig(**self.lora_config.to_dict())
  new: self.lora_config
  runs: ^finetuning\+relation=adapters_tp$
resume_generator:
  effect: A resumed Trainer starts the CPU's generator from its seed again.
  had_it: paddlenlp 2.7.2
  file: paddlenlp/trainer/trainer.py
  old: core.default_cpu_generator().set_state(checkpoint_rng_state["cpu"])
  new: core.default_cpu_generator().manual_seed(checkpoint_rng_state["cpu"].current_seed())
  runs: ^trainer-dropout\+route=resumed$
evaluation_under_tp:
  effect: Under tensor parallel, the evaluation's loss counts only the first half of the samples.
  had_it: paddlenlp 2.7.2
  file: paddlenlp/trainer/trainer.py
  old: "all_losses[: num_samples * int(self.args.world_size / self.args.dataset_world_size)]"
  new: "all_losses[:num_samples]"
  runs: ^trainer-options\+recipe=lora\+layout=sp\+
trainer_sequence_hooks:
  effect: The Trainer does not add up the norms' gradients under sequence parallel.
  had_it: paddlenlp 3.0.0b3
  file: paddlenlp/trainer/trainer.py
  old: "if self.args.tensor_parallel_degree > 1 and self.args.sequence_parallel:"
  new: "if False:"
  runs: ^trainer-dropout\+layout=sp$
pipeline_short_evaluation:
  effect: A pipeline's evaluation cannot take a short last batch.
  had_it: paddlenlp 3.0.0b3
  file: paddlenlp/trainer/trainer.py
  old: return LastBatchPaddingSampler(
  new: return DistributedBatchSampler(
  runs: ^trainer-dropout\+layout=pp$
unified_moments_in_float32:
  effect: On one card, a unified checkpoint with no master weights cannot be resumed.
  had_it: paddlenlp 3.0.0b3
  file: paddlenlp/trainer/unified_checkpoint/load_save_single_card.py
  old: "\n        else:\n            key_name = \"_\".join([static_name, key_name[1]])\n"
  new: "\n"
  runs: ^trainer-options\+recipe=stream\+checkpoint=unified\+
sampler_uneven_ranks:
  effect: PaddleNLP's sampler rounds each rank's share up, and so asks for samples past the end.
  had_it: paddlenlp 3.0.0b0
  file: paddlenlp/utils/batch_sampler.py
  old: " * 1.0 / self.nranks)"
  new: " / self.nranks + 0.999)"
  runs: ^acc_components$
packing_shifts_kto_label:
  effect: Packing adds a row's offset to KTO's label of desirability, as it does to the positions.
  had_it: paddlenlp 3.0.0b3
  file: paddlenlp/datasets/zero_padding_dataset.py
  old: ri + sequence_sum if i < 3 else ri
  new: ri + sequence_sum
  runs: ^acc_components$

# These were written down later, after the gaps that the bugs above showed had been closed.

qwen2_all_masked:
  effect: Qwen2's loss is NaN for a batch with every label masked.
  had_it: paddlenlp 3.0.0b2
  file: paddlenlp/transformers/qwen2/modeling.py
  old: "if count == 0:"
  new: "if False:"
  runs: ^families\+family=qwen2\+relation=mathematics$
qwen2_scores_overflow:
  effect: In float16, Qwen2's attention scores overflow.
  had_it: paddlenlp 3.0.0b3
  file: paddlenlp/transformers/qwen2/modeling.py
  old: pre_divided_factor = 32
  new: pre_divided_factor = 1
  runs: ^families\+family=qwen2\+relation=inputs$
bloom_prefix_layout:
  effect: Prefix tuning hands Bloom its keys and values in a layout that Bloom no longer has.
  had_it: paddlenlp 2.6.1
  file: paddlenlp/peft/prefix/utils.py
  old: "def bloom_postprocess_past_key_value(past_key_values):\n"
  new: "def bloom_postprocess_past_key_value(past_key_values):\n    past_key_values = past_key_values.transpose([0, 3, 2, 1, 4])\n"
  runs: ^families\+family=bloom\+relation=generation$
frozen_weights_not_saved:
  effect: A sharded model of stage 1 is saved without its frozen weights.
  had_it: paddlenlp 2.7.2
  file: paddlenlp/trainer/utils/sharding_io.py
  old: "if sharding_rank == 0:"
  new: "if False:"
  runs: ^acc_trainer_sharded_model$
tied_moments_one_name:
  effect: A unified checkpoint has the moments of a tied weight under one of its names only.
  had_it: paddlenlp 3.0.0b3
  file: paddlenlp/trainer/unified_checkpoint/unified_checkpoint.py
  old: "if static_name in extra_save_keys:"
  new: "if False:"
  runs: ^trainer-options\+layout=(tp|pp)\+checkpoint=(unified|resharded)
experts_not_loaded:
  effect: Under expert parallel, only the first rank loads its weights from a checkpoint.
  had_it: paddlenlp 2.7.2
  file: paddlenlp/trainer/trainer.py
  old: (self.args.dataset_rank == 0 or self.args.use_expert_parallel)
  new: self.args.dataset_rank == 0
  runs: ^acc_trainer_qwen_ep$
tied_pipeline_loading:
  effect: A pipeline that loads a checkpoint with one copy of its tied embedding leaves the other copy random.
  had_it: paddlenlp 2.8.1
  file: paddlenlp/transformers/model_utils.py
  old: "            model._synchronize_shared_weights()\n"
  new: "            pass\n"
  runs: ^families\+family=llama-tied\+relation=pp$

# A second sample, chosen and measured after all of the above. Where `had_it` names a pull request, the edit follows
# its description.

worker_seed_from_clock:
  effect: A loader seeds its workers by the clock, so their random numbers never repeat.
  had_it: Paddle before pull request 43318
  file: paddle/io/dataloader/dataloader_iter.py
  old: np.random.randint(low=0, high=sys.maxsize)
  new: time.time_ns()
  runs: ^acc_components$
sampler_pads_once:
  effect: The distributed sampler cannot fill up a dataset that is far smaller than the number of ranks.
  had_it: Paddle before pull request 59390
  file: paddle/io/dataloader/batch_sampler.py
  old: "if padding_size <= len(indices):"
  new: "if True:"
  runs: ^acc_components$
adamw_group_decay:
  effect: AdamW ignores the weight decay of a group of parameters.
  had_it: Paddle before pull request 43013
  file: paddle/optimizer/adamw.py
  old: self._weight_decay = parameters.get(
  new: _ = parameters.get(
  runs: ^acc_components$
whole_number_decay:
  effect: An optimizer does not take a whole number as its weight decay.
  had_it: paddlepaddle 2.6.2
  file: paddle/optimizer/optimizer.py
  old: "elif isinstance(weight_decay, int):"
  new: "elif False:"
  runs: ^acc_components$
copies_are_broadcast:
  effect: If `state_dict` gives copies, as with the `save_dtype` of AMP, data parallel broadcasts those and not the weights.
  had_it: Paddle before pull request 38405
  file: paddle/distributed/parallel.py
  old: model._obtain_parameters_buffers().items()
  new: model.state_dict().items()
  runs: ^fleet-amp\+layout=dp
recompute_named_generators:
  effect: Recompute does not restore the named generators of tensor parallel.
  had_it: Paddle before pull request 42747
  file: paddle/distributed/fleet/recompute/recompute.py
  old: get_rng_state_tracker().set_states_tracker(tracker)
  new: pass
  runs: ^fleet\+recompute=reentrant
scaler_overflow_on_one_rank:
  effect: Under fleet, only the rank that has an overflow skips the step.
  had_it: Paddle before pull request 35556
  file: paddle/distributed/fleet/scaler.py
  old: "        paddle.distributed.all_reduce(\n            self._found_inf, op=paddle.distributed.ReduceOp.MAX, group=None\n        )\n"
  new: ""
  runs: ^acc_scaler_pp$
scaler_main_grad:
  effect: Fleet's loss scaler does not unscale `main_grad`.
  had_it: Paddle before pull request 57972
  file: paddle/distributed/fleet/scaler.py
  old: hasattr(param, "main_grad")
  new: "False"
  runs: ^fleet\+layout=tp\+precision=scaled\+.*optimizer=main_grad$
stage1_without_dp:
  effect: Sharding stage 1 beside data parallel does not reduce over the replicas.
  had_it: Paddle before pull request 46631
  file: paddle/distributed/fleet/meta_optimizers/dygraph_optimizer/hybrid_parallel_optimizer.py
  old: "        if self._dp_enable or self._sep_enable:\n            fused_allreduce_gradients(dp_"
  new: "        elif self._dp_enable or self._sep_enable:\n            fused_allreduce_gradients(dp_"
  runs: ^fleet\+layout=dp_sharding1
stage2_main_grad_accumulated:
  effect: Sharding stage 2 divides `main_grad` by the number of ranks again with each micro-batch.
  had_it: Paddle before pull request 59142
  file: paddle/distributed/fleet/meta_parallel/sharding/group_sharded_stage2.py
  old: "            if not self.scale_in_opt:\n                if (\n"
  new: "            if getattr(param, 'main_grad', None) is not None:\n                param.main_grad.scale_(self._world_size_scaling)\n            elif not self.scale_in_opt:\n                if (\n"
  runs: ^fleet\+layout=stage2\+.*optimizer=main_grad\+accumulate=twice
stage3_clip_main_grad:
  effect: With `main_grad`, sharding stage 3 clips by the norm of one rank's slices.
  had_it: Paddle before pull request 59611
  file: paddle/distributed/fleet/meta_parallel/sharding/group_sharded_stage3.py
  old: "            if self.use_main_grad:\n                self._optim._inner_opt._grad_clip"
  new: "            if False:\n                self._optim._inner_opt._grad_clip"
  runs: ^fleet\+layout=stage3\+.*optimizer=main_grad$
interleaved_logits:
  effect: An interleaved pipeline returns the outputs of all its chunks in place of the logits.
  had_it: paddlepaddle 3.0.0
  file: paddle/distributed/fleet/meta_parallel/pipeline_parallel.py
  old: = self.output_tensors.pop()
  new: = self.output_tensors
  runs: ^fleet\+layout=interleaved\+weights=frozen
row_parallel_bias:
  effect: A linear layer that is split by rows adds its bias on every rank, before the sum.
  had_it: Paddle before pull request 35186
  file: paddle/distributed/fleet/layers/mpu/mp_layers.py
  old: output_ + self.bias if
  new: output_ + self.bias * self.world_size if
  runs: ^acc_mp_dygraph$
sharded_moments_of_one_row:
  effect: "`shard_optimizer` tries to split the moments of a parameter whose first axis has length 1."
  had_it: paddlepaddle 3.0.0
  file: paddle/distributed/auto_parallel/api.py
  old: "if param.shape[0] == 1:"
  new: "if False:"
  runs: ^semi-auto\+layout=stage1\+weights=frozen

trainer_rows_by_rank:
  effect: The Trainer gives the ranks of tensor parallel different rows.
  had_it: paddlenlp 2.5.2
  file: paddlenlp/trainer/trainer.py
  old: "            shuffle=True,\n            num_replicas=self.args.dataset_world_size,\n            rank=self.args.dataset_rank,"
  new: "            shuffle=True,\n            num_replicas=self.args.world_size,\n            rank=self.args.process_index,"
  runs: ^acc_trainer_mp$
resume_generators_of_ranks:
  effect: On several ranks, a resumed Trainer does not find the state of its generators.
  had_it: paddlenlp 2.5.2
  file: paddlenlp/trainer/trainer.py
  old: "if rng_file_list[0] is None:"
  new: "if True:"
  runs: ^trainer-dropout\+layout=dp\+route=resumed$
resume_skips_twice:
  effect: A resumed Trainer skips the batches that PaddleNLP's sampler has already left out.
  had_it: PaddleNLP before pull request 8980
  file: paddlenlp/trainer/trainer.py
  old: "reset the status\n                if isinstance("
  new: "reset the status\n                if False and isinstance("
  runs: ^finetuning\+relation=trainer$
best_model_on_one_rank:
  effect: At the end of training, only the first replica gets the best model back.
  had_it: paddlenlp 3.0.0b0
  file: paddlenlp/trainer/trainer.py
  old: broadcast_dataset_rank0_model(self.model)
  new: pass
  runs: ^acc_trainer_best_model$
stage3_saved_in_slices:
  effect: The Trainer saves a model of sharding stage 3 without gathering its weights.
  had_it: paddlenlp 2.5.2
  file: paddlenlp/trainer/trainer.py
  old: self.model_wrapped.get_all_parameters(convert2cpu=True)
  new: pass
  runs: ^trainer-options\+layout=stage3\+checkpoint=unified
master_weights_in_16_bits:
  effect: Master weights that a unified checkpoint makes from the model's weights stay in 16 bits.
  had_it: paddlenlp 3.0.0b3
  file: paddlenlp/trainer/unified_checkpoint/load_local.py
  old: 'if returned_optim_state_dict["master_weights"][static_name].dtype != paddle.float32:'
  new: "if False:"
  runs: ^acc_trainer_no_master_weights$
gather_to_wrong_rank:
  effect: Split weights are gathered on a rank's number in its group, as if that were its number in the job.
  had_it: paddlenlp 2.6.1
  file: paddlenlp/utils/distributed.py
  old: dst=group.ranks[dst] if group else dst,
  new: dst=dst,
  runs: ^acc_trainer_sp_pp$
collator_changes_rows:
  effect: The collator pads the labels in the dataset itself, so a second epoch gets longer ones.
  had_it: paddlenlp 2.5.2
  file: paddlenlp/data/data_collator.py
  old: batch = copy.deepcopy(features)
  new: batch = features
  runs: ^acc_components$
collator_numpy_labels:
  effect: The default collator turns NumPy's whole numbers in `label_ids` into floats.
  had_it: paddlenlp 2.5.2
  file: paddlenlp/data/data_collator.py
  old: " is int or np.int32 or np.int64 else"
  new: " is int else"
  runs: ^acc_components$
llama_scores_overflow:
  effect: In float16, Llama's attention scores overflow.
  had_it: paddlenlp 3.0.0b3
  file: paddlenlp/transformers/llama/modeling.py
  old: pre_divided_factor = 32
  new: pre_divided_factor = 1
  runs: ^families\+relation=inputs$
gpt_last_norm_not_marked:
  effect: Under sequence parallel, the gradient of GPT's last norm is not added up.
  had_it: paddlenlp 2.6.1
  file: paddlenlp/transformers/gpt/modeling.py
  old: mark_as_sequence_parallel_parameter(self.norm.weight)
  new: pass
  runs: family=gpt\+relation=sp$
qwen_weights_start_at_zero:
  effect: QWen sets the weight of a layer with a bias to zero, where it means the bias.
  had_it: paddlenlp 2.7.2
  file: paddlenlp/transformers/qwen/modeling.py
  old: "    def _init_weights(self, module):\n"
  new: "    def _init_weights(self, module):\n        if getattr(module, 'bias', None) is not None:\n            return module.weight.set_value(paddle.zeros_like(module.weight))\n"
  runs: family=qwen\+relation=tp_random$
short_name_matched_first:
  effect: A weight is split by the rule for another whose name is the end of its own.
  had_it: paddlenlp 3.0.0b3
  file: paddlenlp/transformers/conversion_utils.py
  old: "key=lambda x: len(x), reverse=True)"
  new: key=len)
  runs: ^acc_components$
lora_halves_drift:
  effect: Under tensor parallel, the gradient of the adapter's whole half is not added up.
  had_it: PaddleNLP before pull request 6048
  file: paddlenlp/peft/lora/lora_layers.py
  old: mp_ops._c_identity(input_a, group=self.model_parallel_group)
  new: input_a
  runs: ^finetuning\+relation=adapters_tp$
qwen_norm_not_marked:
  effect: Under sequence parallel, the gradients of QWen's norms are not added up.
  had_it: paddlenlp 2.8.1
  file: paddlenlp/transformers/qwen/modeling.py
  old: mark_as_sequence_parallel_parameter(self.weight)
  new: pass
  runs: family=qwen\+relation=sp$
blend_too_long:
  effect: A blend of corpora is as long as its parts with their reserves, and so can ask one for more than it has.
  had_it: paddlenlp 3.0.0b0
  file: paddlenlp/data/causal_dataset.py
  old: test_num_samples = train_val_test_num_samples
  new: test_num_samples = map(sum, zip(*datasets_train_valid_test_num_samples))
  runs: ^acc_components$
