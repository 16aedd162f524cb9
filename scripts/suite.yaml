# The built-in suite. docs/formats.md describes the keys, and docs/runs.md the choice of limits.
schema: 1
groundtruth: ../groundtruth
default: [single, dp, sharding, mp]
defaults: {timeout: 600, private_network: true}

tasks:
  single: {runs: [acc_single_dygraph, acc_single_static], aliases: [single-card]}
  dp: {runs: [acc_dp_dygraph, acc_dp_static]}
  sharding: {runs: [acc_sharding_static]}
  mp: {runs: [acc_mp_static], aliases: [mp-static]}

recipes:
  gpt:
    reference: acc_single_dygraph
    steps: 20
    shard_counts: [2]
    facts: [data_digest, weights_digest, model_parameters]
    limits:
      loss: {atol: 5e-6}
      lr: {rtol: 1e-5}
      grad_norm: {rtol: 1e-4}
      param_norm: {rtol: 1e-4}
      tokens: {atol: 0}

runs:
  acc_single_dygraph:
    script: acc_single_dygraph.sh
    recipe: gpt
    limits:
      loss: {atol: 1e-6}
    facts:
      program_ops: &dygraph {equals: 0}
      data_shard: {equals: 0/1}
      parameters: &whole {of: model_parameters, min: 1, max: 1}
      optimizer_moments: *whole

  acc_single_static:
    script: acc_single_static.sh
    recipe: gpt
    limits:
      loss: {atol: 1e-6}
    facts:
      program_ops: &static {min: 1}
      data_shard: {equals: 0/1}
      parameters: *whole
      optimizer_moments: *whole

  acc_dp_dygraph:
    script: acc_dp_dygraph.sh
    recipe: gpt
    ranks: 2
    combine: mean
    facts:
      program_ops: *dygraph
      data_shard: &own_half {by_rank: [0/2, 1/2]}
      parameters: *whole
      optimizer_moments: *whole

  # In the static parallel runs Paddle itself takes the token-weighted mean, and every rank logs it.
  acc_dp_static:
    script: acc_dp_static.sh
    recipe: gpt
    ranks: 2
    shards: [0, 1]
    rank_limit: {atol: 1e-7}
    facts:
      program_ops: *static
      data_shard: *own_half
      parameters: *whole
      optimizer_moments: *whole

  acc_sharding_static:
    script: acc_sharding_static.sh
    recipe: gpt
    ranks: 2
    shards: [0, 1]
    rank_limit: {atol: 1e-7}
    facts:
      program_ops: *static
      data_shard: *own_half
      parameters: *whole
      optimizer_moments: &about_half {of: model_parameters, min: 0.45, max: 0.6}

  acc_mp_static:
    script: acc_mp_static.sh
    recipe: gpt
    ranks: 2
    rank_limit: {atol: 1e-7}
    limits:
      loss: {atol: 2e-6}
    facts:
      program_ops: *static
      data_shard: {equals: 0/1}
      # Norms, position embeddings and some biases stay whole on both ranks.
      parameters: *about_half
      optimizer_moments: *about_half
