about: The model of the 2021 suite in float16, as it ran then, on two GPUs
opt_in: true
script: run.sh
args: [pretrain, $full_size, --use_amp]
recipe: full_amp
device: gpu
proves: [float16_matmuls]

options:
  layout:
    single: {args: [--report_shards, 2], proves: [dygraph, all_data, whole_model]}
    dp: {args: [--dp_degree, 2], ranks: 2, combine: mean, proves: [dygraph, half_data, whole_model]}
    static_dp:
      args: [--graph, static, --parallel_api, fleet, --dp_degree, 2]
      env: {FLAGS_enable_pir_api: 0}
      ranks: 2
      combine: mean
      proves: [static, half_data, whole_model]
      facts: {meta_optimizers: {equals: "RawProgramOptimizer,AMPOptimizer"}}
    static_sharding:
      args: [--graph, static, --parallel_api, fleet, --sharding_degree, 2, --use_sharding]
      env: {FLAGS_enable_pir_api: 0}
      ranks: 2
      combine: mean
      proves: [static, half_data]
      facts:
        # Whole tensors are dealt out, and the embedding alone is half of this model.
        optimizer_moments: {of: model_parameters, min: 0.35, max: 0.65}
        meta_optimizers: {equals: "ShardingOptimizer,AMPOptimizer"}

runs:
  acc_full_amp_single: {options: {}}
  acc_full_amp_dp: {options: {layout: dp}}
  acc_full_amp_fleet_dp: {options: {layout: static_dp}}
  acc_full_amp_sharding: {options: {layout: static_sharding}}
