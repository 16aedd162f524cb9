# The GPT accuracy test of PaddleNLP at commit 58db4d0 (July 2021). Judge what its scripts left with
#   accuracy check --logs PaddleNLP/examples/language_model/gpt
schema: 1
defaults: {device: gpu}

tasks:
  single: {runs: [acc_single_dygraph, acc_single_static]}
  dp: {runs: [acc_dp_dygraph, acc_dp_static]}
  sharding: {runs: [acc_sharding_static]}
  mp: {runs: [acc_mp_static]}

recipes:
  gpt:
    reference: acc_single_dygraph
    steps: 20
    limits: {loss: {atol: 5e-6}}

runs:
  acc_single_dygraph:
    command: [bash, scripts/acc_single_dygraph.sh]
    logs: output/gpt-acc-single-dygraph/log/workerlog.*
    recipe: gpt
    limits: {loss: {atol: 1e-6}}
  acc_single_static:
    command: [bash, scripts/acc_single_static.sh]
    logs: output/gpt-acc-single-static/log/workerlog.*
    recipe: gpt
    limits: {loss: {atol: 1e-6}}
  acc_dp_dygraph:
    command: [bash, scripts/acc_dp_dygraph.sh]
    logs: output/gpt-acc-dp-dygraph/log/workerlog.*
    recipe: gpt
    ranks: 2
    combine: mean
  acc_dp_static:
    command: [bash, scripts/acc_dp_static.sh]
    logs: output/gpt-acc-dp-static/log/workerlog.*
    recipe: gpt
    ranks: 2
    combine: mean
  acc_sharding_static:
    command: [bash, scripts/acc_sharding_static.sh]
    logs: output/gpt-acc-sharding-static/log/workerlog.*
    recipe: gpt
    ranks: 2
    combine: mean
  acc_mp_static:
    command: [bash, scripts/acc_mp_static.sh]
    logs: output/gpt-acc-mp-static/log/workerlog.*
    recipe: gpt
    ranks: 2
    rank_limit: {atol: 1e-7}
    # 2021 had 1e-7, which is less than one float32 step.
    limits: {loss: {atol: 2e-6}}
