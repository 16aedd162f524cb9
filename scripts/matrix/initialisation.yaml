about: The weights that Paddle and PaddleNLP draw themselves, under each layout
script: run.sh
# Not the usual seed, 1234: a pipeline seeds its layers from that number on, and would meet the mp ranks' seeds.
args: [initialisation, --seed, 7, --vocab_size, 96, --hidden_size, 48, --num_attention_heads, 4, --num_hidden_layers, 4]
steps: 0
fingerprints: false
# Each layout draws other weights, and so has a truth of its own.
reference_takes: [layout]
recorded_facts: [sum.*]
facts:
  repeat_weights: {equals: none, otherwise: regression}
  misscaled: {equals: none, otherwise: regression}

options:
  layout:
    single:
      args: [--families, "irregular,gpt,llama,qwen,qwen2,qwen2_moe,mistral,mixtral,gemma,deepseek_v2,bloom,opt"]
    # Mistral, QWen, DeepSeek and OPT are left out: see `equal_halves` and `initial_spread` in docs/built-in/defects.md.
    tp:
      args: [
        --mp_degree, 2,
        --families, "irregular,gpt,llama,llama-tied,qwen2,qwen2_moe,mixtral,gemma,bloom,chatglm,chatglm_v2,jamba",
      ]
      ranks: 2
    tp_sp:
      args: [--mp_degree, 2, --sequence_parallel, --families, "irregular,gpt,llama,qwen2,gemma,chatglm_v2"]
      ranks: 2
    pp:
      args: [--pp_degree, 2, --families, "irregular,gpt,llama,llama-tied,qwen,qwen2,qwen2_moe,gemma,deepseek_v2"]
      ranks: 2
    tp_pp: {args: [--mp_degree, 2, --pp_degree, 2, --families, "irregular,gpt,llama,qwen2"], ranks: 4}
    dp_tp: {args: [--dp_degree, 2, --mp_degree, 2, --families, "irregular,llama"], ranks: 4}
