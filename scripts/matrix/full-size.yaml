about: The model of the 2021 suite, on two GPUs
opt_in: true
script: run.sh
args: [pretrain, $full_size]
recipe: full
device: gpu

options:
  layout:
    single: {args: [--report_shards, 2], proves: [dygraph, all_data, whole_model]}
    dp: {args: [--dp_degree, 2], ranks: 2, combine: mean, proves: [dygraph, half_data, whole_model]}
    sharding:
      args: [--graph, static, --sharding_degree, 2, --use_sharding]
      ranks: 2
      shards: [0, 1]
      rank_limit: {atol: 1e-7}
      proves: [static, half_data, half_moments]
    tp:
      args: [--graph, static, --mp_degree, 2]
      ranks: 2
      rank_limit: {atol: 1e-7}
      limits: {loss: {atol: 2e-6}}
      proves: [static, all_data, half_model]

runs:
  acc_full_single: {options: {}}
  acc_full_dp: {options: {layout: dp}}
  acc_full_sharding: {options: {layout: sharding}}
  acc_full_mp: {options: {layout: tp}}
