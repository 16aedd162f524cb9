# torchtitan's own trainer and Llama 3, with its default loss, which calls `backward` once for each chunk and once more.
schema: 1
defaults:
  probe: true
  private_network: true
  env: {OMP_NUM_THREADS: 1, GLOO_SOCKET_IFNAME: lo, HF_HUB_OFFLINE: 1, WANDB_MODE: offline}

matrix:
  llama:
    script: launch.sh
    args: [--module, tiny_llama, --config, job, --debug.seed, 0]
    steps: 6
    limits:
      loss: {atol: 1e-6, rtol: 5e-7}
      lr: {rtol: 1e-5}
      lr_sum: {rtol: 1e-5}
      grad_norm: {rtol: 1e-4}
      clipped_grad_norm: {rtol: 1e-4}
      update_norm: {rtol: 1e-3}
      param_norm: {rtol: 1e-4}
      input_count: {atol: 0}
      input_checksum: {atol: 1e-4}
    options:
      parallel:
        none: {}
        fsdp: {ranks: 2}
        tp: {args: [--parallelism.tensor_parallel_degree, 2], ranks: 2}
    runs:
      planted: {options: {parallel: fsdp}}
