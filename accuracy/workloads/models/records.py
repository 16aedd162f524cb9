"""One record for each model family of PaddleNLP. To add a family, see CONTRIBUTING.md.

The settings are chosen so that a bug shows in a small model. With the usual rotary base of 10,000, most pairs of a
head would hardly turn in a short row, and the usual epsilon of a norm would vanish beside the variance.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

# Keys of PaddleNLP's configuration. A value may be a function of the model's `Shape`.
Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Record:
    # The family's package in `paddlenlp.transformers`, and the start of its class names, as in `LlamaForCausalLM`.
    package: str
    prefix: str
    settings: Settings
    # Further settings, of which each must change the output. The truth holds a step for each.
    changes: Sequence[Settings] = ()
    # The settings that turn every dropout on.
    dropout: Settings = field(default_factory=dict)
    # Models of their own, named FAMILY-VARIANT, for settings that may go wrong only together with a layout or a mask.
    variants: Mapping[str, Settings] = field(default_factory=dict)
    # Cases of a relation that the family does not offer. The matrix says which whole relations it does not offer.
    lacks: Sequence[str] = ()
    # Cases that fail for a known defect. Each has a marked run of its own, so that the other cases still count.
    fails: Sequence[str] = ()
    # The fixes under which the relations run. docs/built-in/defects.md explains them.
    corrections: Sequence[str] = ()
    # Its other classes that have a loss, by what follows the prefix. relations/heads.py has their formulas.
    heads: Sequence[str] = ()
    # Whether the model itself compares each position with the label of the next.
    shifts_labels: bool = False
    # For a family that needs code of ours: a subclass of `Family`, as MODULE.CLASS.
    code: str = "family.Family"
    # The modules of `modes/` that can train it, and the smallest part of its attention that is ever recomputed.
    routes: Sequence[str] = ()
    attention_core: str = "forward"


EXPERTS = 8
# A hundred times the usual weight, so that a bug in the auxiliary loss moves the curve.
AUXILIARY_WEIGHT = 0.1
CLASSIFIERS = ("ForSequenceClassification", "ForTokenClassification")
FLEET = ("dygraph", "dygraph_fleet", "group_sharded", "pipeline")

LIKE_LLAMA = {
    "num_key_value_heads": lambda shape: shape.num_attention_heads // 2,
    "rope_theta": 100.0,
    "rms_norm_eps": 1e-3,
}
LIKE_BLOOM = {
    "n_layer": lambda shape: shape.num_hidden_layers,
    "n_head": lambda shape: shape.num_attention_heads,
    "layer_norm_epsilon": 1e-3,
}
# Without a mask, these two hide every token that is the pad, so the pad is none of the vocabulary.
LIKE_GPTJ = LIKE_BLOOM | {"n_embd": lambda shape: shape.hidden_size, "rotary_dim": 4, "pad_token_id": 50256}
BALANCED = {"num_experts_per_tok": 2, "output_router_logits": True, "router_aux_loss_coef": AUXILIARY_WEIGHT}
TIED = {"tie_word_embeddings": True}
ATTENTION_DROPOUT = {"attention_dropout": 0.2}
GPTJ_DROPOUT = {"attn_pdrop": 0.2, "resid_pdrop": 0.1, "embd_pdrop": 0.15}
GPT_DROPOUT = {"hidden_dropout_prob": 0.1, "attention_probs_dropout_prob": 0.2}

# Of a head's four rotary pairs, YaRN leaves the fastest alone, blends two, and stretches the slowest.
YARN = {
    "type": "yarn",
    "factor": 4,
    "original_max_position_embeddings": 64,
    "beta_fast": 8,
    "beta_slow": 0.5,
    "mscale": 1.0,
    "mscale_all_dim": 0.7,
}
# Of those four pairs, at least one falls into each of Llama 3's three bands.
LLAMA_3 = {
    "rope_type": "llama3",
    "factor": 4,
    "low_freq_factor": 1.5,
    "high_freq_factor": 5,
    "original_max_position_embeddings": 48,
}
DEEPSEEK = {
    "num_key_value_heads": lambda shape: shape.num_attention_heads,
    "q_lora_rank": 24,
    "kv_lora_rank": 16,
    "qk_rope_head_dim": 8,
    "qk_nope_head_dim": 6,
    "v_head_dim": 10,
    "rope_theta": 100.0,
    "rope_scaling": YARN,
    "first_k_dense_replace": 1,
    "n_routed_experts": EXPERTS,
    "n_shared_experts": 2,
    "moe_intermediate_size": lambda shape: shape.intermediate_size // EXPERTS,
    "topk_method": "group_limited_greedy",
    "n_group": 4,
    "topk_group": 2,
    "num_experts_per_tok": 3,
    "routed_scaling_factor": 2.5,
    "seq_aux": True,
    "aux_loss_alpha": AUXILIARY_WEIGHT,
}
DEEPSEEK_CORRECTIONS = (
    "moe_cumsum",
    "moe_dispatch_mask",
    "moe_routed_scaling",
    "moe_sequence_loss",
    "deepseek_rotary_key",
)


# One of PaddleNLP's shared rotary embeddings, in place of the family's own. Its table does not grow, and Paddle would
# read past its end, so it must be as long as a row.
SHARED_ROTARY = {
    "use_long_sequence_strategies": True,
    "long_sequence_strategy_type": "embedding_strategies",
    "long_sequence_strategy_name": "LinearScalingRotaryEmbedding",
    "long_sequence_init_args": {"dim": 8, "max_position_embeddings": 16, "base": 50, "scaling_factor": 3},
}

FAMILIES = {
    "gpt": Record(
        "gpt",
        "GPT",
        {
            "ignore_index": -100,  # The default, 0, would drop a real token from the loss.
            "use_fused_dropout_add": False,  # It has no CPU kernel.
            "recompute_use_reentrant": True,  # `full_attn` nests two recomputes, and fails without this.
        },
        changes=[{"normalize_before": False}],
        dropout=GPT_DROPOUT,
        variants={"scaled": {"scale_qk_coeff": 2.0, "normalize_before": False}},
        heads=CLASSIFIERS,
        code="gpt.GPT",
        routes=(*FLEET, "dygraph_auto", "static_single", "static_auto", "static_fleet"),
        attention_core="_core_attention",
        lacks=["one_layer", "fused_ffn"],
        corrections=["gpt_head_mapping"],
        fails=[
            "all_masked",
            "output_hidden_states",
            "generation+left",
            "recompute+full",
            "full_attn+not_reentrant",
            "many_files",
            "scaled+flash",
        ],
    ),
    "llama": Record(
        "llama",
        "Llama",
        LIKE_LLAMA | {"recompute_use_reentrant": True},
        changes=[
            {"rope_theta": 30.0},
            {"rms_norm_eps": 0.1},
            {"rope_scaling_type": "linear", "rope_scaling_factor": 3},
            {"rope_scaling_type": "ntk", "rope_scaling_factor": 3},
            {"rope_scaling_type": "dynamic_ntk", "rope_scaling_factor": 3, "max_position_embeddings": 8},
            {"rope_scaling": LLAMA_3},
            SHARED_ROTARY,
            SHARED_ROTARY | {"long_sequence_strategy_name": "NTKScalingRotaryEmbedding"},
            SHARED_ROTARY | {"long_sequence_strategy_name": "YaRNScalingRotaryEmbedding"},
        ],
        variants={
            "tied": TIED | {"num_key_value_heads": 4, "rope_scaling": LLAMA_3},
            "alibi": {"alibi": True},
            "uneven": {"vocab_size": 97, "num_hidden_layers": 3},
        },
        routes=(*FLEET, "context"),
        attention_core="attn_func",
        fails=[
            "no_mask",
            "many_files",
            "pissa+saved",
            "mora+merged",
            "lokr+merged",
            "tp+quick_lora",
            "lora+fused_ffn",
            "ignore_eos+means",
            "negative_kl",
            "second_model",
            "resume_true",
        ],
        lacks=["alibi+flash"],
    ),
    "qwen": Record(
        "qwen",
        "QWen",
        {
            "kv_channels": lambda shape: shape.hidden_size // shape.num_attention_heads,
            "rotary_emb_base": 100,
            "layer_norm_epsilon": 1e-3,
        },
        changes=[{"rotary_emb_base": 30}, {"layer_norm_epsilon": 0.1}],
        dropout={"emb_dropout_prob": 0.1, "attn_dropout_prob": 0.2},
        variants={"bias": {"no_bias": False}},
        lacks=[
            "fused_qkv",
            "full_attn",
            "pp+recompute",
        ],
        fails=[
            "all_masked",
            "generation+no_positions",
            "fused_ffn",
            "equal_halves",
            "spread",
            "pp+padded_rows",
            "bias+tp",
        ],
    ),
    "qwen2": Record(
        "qwen2",
        "Qwen2",
        LIKE_LLAMA | {"recompute_use_reentrant": True},
        changes=[{"rope_theta": 30.0}, {"rms_norm_eps": 0.1}, {"hidden_act": "relu"}],
        dropout=ATTENTION_DROPOUT,
        variants={"tied": TIED | {"num_key_value_heads": 4}, "uneven": {"vocab_size": 97, "num_hidden_layers": 3}},
        heads=(*CLASSIFIERS, "SentenceEmbedding"),
        routes=FLEET,
        attention_core="attn_func",
        fails=[
            "no_mask",
            "many_files",
            "pp+fused_qkv",
            "pissa+saved",
            "mora+merged",
            "lokr+merged",
            "tp+quick_lora",
            "lora+fused_ffn",
        ],
    ),
    "qwen2_moe": Record(
        "qwen2_moe",
        "Qwen2Moe",
        LIKE_LLAMA
        | BALANCED
        | {
            "num_experts": EXPERTS,
            "moe_intermediate_size": lambda shape: shape.intermediate_size // EXPERTS,
            "shared_expert_intermediate_size": lambda shape: shape.intermediate_size // 2,
            "norm_topk_prob": True,
            "sliding_window": None,
        },
        changes=[{"norm_topk_prob": False}, {"num_experts_per_tok": 3}, {"hidden_act": "relu"}],
        dropout=ATTENTION_DROPOUT,
        variants={"unbalanced": {"output_router_logits": False, "norm_topk_prob": False}},
        corrections=("moe_cumsum", "moe_dispatch_mask", "qwen_router_logits", "qwen_topk_norm"),
        code="experts.Qwen2Moe",
        routes=("dygraph", "expert_parallel"),
        attention_core="attn_func",
        fails=[
            "no_mask",
            "many_files",
            "pp+fused_qkv",
            "base+not_float",
            "fused_ffn",
            "tp+fused_qkv",
            "base+pp",
            "sp",
        ],
        lacks=["base+three_axes"],
    ),
    "mistral": Record(
        "mistral",
        "Mistral",
        LIKE_LLAMA,
        changes=[{"rope_theta": 30.0}, {"hidden_act": "relu"}],
        lacks=["fused_qkv", "fused_ffn", "full_attn", "core_attn", "one_layer", "sp"],
        fails=["all_masked", "no_mask", "equal_halves", "spread"],
    ),
    "mixtral": Record(
        "mixtral",
        "Mixtral",
        LIKE_LLAMA | BALANCED | {"num_local_experts": EXPERTS},
        changes=[{"num_experts_per_tok": 3}, {"hidden_act": "relu"}],
        dropout=ATTENTION_DROPOUT,
        corrections=("mixtral_where",),
        code="experts.Mixtral",
        routes=("dygraph",),
        lacks=["fused_qkv", "fused_ffn", "base+three_axes"],
        fails=["no_mask", "all_masked", "base+not_float", "sp"],
    ),
    "gemma": Record(
        "gemma",
        "Gemma",
        LIKE_LLAMA | {"head_dim": lambda shape: shape.hidden_size // shape.num_attention_heads},
        changes=[{"rope_theta": 30.0}, {"head_dim": 12}, {"alibi": True}],
        dropout=ATTENTION_DROPOUT,
        variants={
            "untied": {"tie_word_embeddings": False},
            "wide": {"head_dim": 12, "attention_bias": True, "num_key_value_heads": 4},
        },
        lacks=["fused_qkv", "fused_ffn"],
        fails=["no_mask", "all_masked", "sp", "pp+position_ids", "untied+pp", "wide+tp"],
    ),
    "deepseek_v2": Record(
        "deepseek_v2",
        "DeepseekV2",
        DEEPSEEK,
        changes=[
            {"topk_method": "greedy"},
            {"scoring_func": "sigmoid"},
            {"norm_topk_prob": True},
        ],
        dropout=ATTENTION_DROPOUT,
        variants={
            "greedy": {"topk_method": "greedy", "attention_bias": True, "n_shared_experts": None, "seq_aux": False}
        },
        corrections=DEEPSEEK_CORRECTIONS,
        code="experts.DeepSeek",
        routes=("dygraph", "expert_parallel"),
        attention_core="attn_func",
        lacks=["fused_qkv", "fused_ffn"],
        fails=["no_mask", "sp", "return_dict", "full_attn", "equal_halves", "spread", "split_axis"],
    ),
    "deepseek_v3": Record(
        "deepseek_v3",
        "DeepseekV3",
        DEEPSEEK
        | {"scoring_func": "sigmoid", "topk_method": "noaux_tc", "norm_topk_prob": True, "n_group": 2, "topk_group": 1}
        # The queries are not compressed, so that the two DeepSeeks take both of the attention's paths between them.
        | {"q_lora_rank": None},
        dropout=ATTENTION_DROPOUT,
        variants={"mtp": {"num_nextn_predict_layers": 2, "num_nextn_predict_lambda": 0.3}},
        corrections=DEEPSEEK_CORRECTIONS,
        code="experts.DeepSeek",
        routes=("dygraph", "expert_parallel"),
        attention_core="attn_func",
        lacks=["fused_qkv", "fused_ffn"],
        fails=[
            "sp",
            "full_attn",
            "equal_halves",
            "spread",
            "cache_is_used",
            "generation+left",
            "marked_as_split",
            "mtp+tp",
            "split_axis",
        ],
    ),
    "bloom": Record(
        "bloom",
        "Bloom",
        LIKE_BLOOM,
        changes=[{"apply_residual_connection_post_layernorm": True}],
        dropout=ATTENTION_DROPOUT | {"hidden_dropout": 0.1},
        variants={"six_heads": {"n_head": 6, "hidden_size": 36}},
        heads=CLASSIFIERS,
        lacks=["fused_qkv", "fused_ffn", "full_attn", "core_attn", "one_layer", "sp", "position_ids"],
        fails=["all_masked"],
    ),
    "opt": Record(
        "opt",
        "OPT",
        {"word_embed_proj_dim": lambda shape: shape.hidden_size, "hidden_dropout_prob": 0.0},
        changes=[{"hidden_act": "gelu"}],
        dropout=GPT_DROPOUT,
        variants={"post_norm": {"normalize_before": False}},
        lacks=[
            "fused_qkv",
            "fused_ffn",
            "packed",
            "flash",
            "recompute",
            "split_logits",
            "sp",
            "post_norm+large_embeddings",
        ],
        fails=["some_masked", "output_hidden_states", "spread"],
    ),
    "chatglm": Record(
        "chatglm",
        "ChatGLM",
        {
            "inner_hidden_size": lambda shape: shape.intermediate_size,
            "max_sequence_length": 64,
            "gmask_token_id": 3,
            "layernorm_epsilon": 1e-3,
        },
        changes=[{"attention_scale": False}],
        code="family.ChatGLM",
        lacks=[
            "fused_qkv",
            "fused_ffn",
            "full_attn",
            "core_attn",
            "one_layer",
            "sp",
            "position_ids",
            "packed",
            "output_hidden_states",
            "output_attentions",
            "no_positions",
        ],
        fails=["some_masked", "full+reentrant", "split_logits", "spread"],
    ),
    "chatglm_v2": Record(
        "chatglm_v2",
        "ChatGLMv2",
        {
            "ffn_hidden_size": lambda shape: shape.intermediate_size,
            "kv_channels": lambda shape: shape.hidden_size // shape.num_attention_heads,
            "multi_query_group_num": 2,
            "add_qkv_bias": True,
            "max_sequence_length": lambda shape: shape.max_position_embeddings,
            "layernorm_epsilon": 1e-3,
        },
        changes=[{"apply_residual_connection_post_layernorm": True}],
        dropout=ATTENTION_DROPOUT | {"hidden_dropout": 0.1},
        variants={"bias": {"add_bias_linear": True, "apply_query_key_layer_scaling": False}},
        lacks=[
            "fused_qkv",
            "fused_ffn",
            "output_attentions",
            "inputs_embeds",
            "pp+recompute",
        ],
        corrections=["chatglm_pipeline_names"],
        fails=[
            "no_mask",
            "all_masked",
            "full+reentrant",
            "full_attn",
            "flash",
            "safetensors",
            "spread",
            "pp+no_positions",
            "bias+tp",
        ],
    ),
    "yuan": Record(
        "yuan",
        "Yuan",
        {
            "rms_norm_eps": 1e-3,
            "causal_mask": True,
            "pad_token_id": None,
            "eod_token": 3,
            "sep_token": 4,
            "reset_attention_mask": False,
            "reset_position_ids": False,
            "use_loss_mask": False,
        },
        changes=[
            {"hidden_act": "relu"},
            {"reset_attention_mask": True, "reset_position_ids": True},
        ],
        lacks=[
            "fused_qkv",
            "fused_ffn",
            "full_attn",
            "core_attn",
            "sp",
            "split_logits",
            "left",
            "packed",
            "inputs_embeds",
            "flash",
        ],
        fails=["evaluation", "some_masked", "tp"],
    ),
    "jamba": Record(
        "jamba",
        "Jamba",
        {
            "num_key_value_heads": lambda shape: shape.num_attention_heads // 2,
            "rms_norm_eps": 1e-3,
            "num_experts": 4,
            "attn_layer_period": 2,
            "attn_layer_offset": 1,
            "use_mamba_kernels": False,
            "mamba_d_state": 4,
            "num_logits_to_keep": None,
            "pad_token_id": None,
        },
        changes=[{"mamba_proj_bias": True}, {"mamba_d_conv": 3}, BALANCED],
        corrections=("mixtral_where",),
        dropout=ATTENTION_DROPOUT,
        lacks=["fused_qkv", "fused_ffn", "full_attn", "core_attn", "sp", "packed", "float16"],
        fails=["left", "spread", "without_labels"],
    ),
    "mamba": Record(
        "mamba",
        "Mamba",
        {"state_size": 4, "layer_norm_epsilon": 1e-3},
        changes=[{"use_bias": True}, {"use_conv_bias": False}, {"conv_kernel": 3}],
        lacks=[
            "fused_qkv",
            "fused_ffn",
            "full_attn",
            "core_attn",
            "one_layer",
            "flash",
            "packed",
            "attention_mask",
            "position_ids",
            "output_attentions",
        ],
        fails=["some_masked"],
    ),
    "rw": Record(
        "rw",
        "RW",
        LIKE_BLOOM,
        changes=[{"layer_norm_epsilon": 1e-5}],
        dropout=ATTENTION_DROPOUT | {"hidden_dropout": 0.1},
        variants={"falcon": {"multi_query": True, "parallel_attn": True}, "bias": {"bias": True}},
        lacks=["fused_qkv", "fused_ffn", "flash", "position_ids", "packed"],
        fails=["some_masked", "cache_is_used"],
    ),
    "gptj": Record(
        "gptj",
        "GPTJ",
        LIKE_GPTJ,
        changes=[{"rotary_dim": 8}, {"activation_function": "relu"}],
        dropout=GPTJ_DROPOUT,
        heads=CLASSIFIERS[:1],
        lacks=["fused_qkv", "fused_ffn", "flash", "packed", "inputs_embeds"],
        shifts_labels=True,
        fails=["some_masked", "safetensors"],
    ),
    "codegen": Record(
        "codegen",
        "CodeGen",
        LIKE_GPTJ,
        changes=[{"rotary_dim": 8}, {"activation_function": "relu"}],
        dropout=GPTJ_DROPOUT,
        lacks=["fused_qkv", "fused_ffn", "flash", "position_ids", "packed"],
        shifts_labels=True,
        fails=["some_masked"],
    ),
}

# These packages have a causal class too, but it is a head for an encoder, or the class that chooses a family.
NOT_DECODERS = (
    "auto",
    "bigbird",
    "blenderbot",
    "blenderbot_small",
    "megatronbert",
    "roberta",
    "roformer",
    "xlm_roberta",
)

# Every name that --model_type takes: the families, their variants, and two models that we derive from them.
RECORDS = {
    **FAMILIES,
    **{
        f"{name}-{variant}": replace(record, settings={**record.settings, **settings}, changes=(), heads=(), routes=())
        for name, record in FAMILIES.items()
        for variant, settings in record.variants.items()
    },
    "vha": replace(FAMILIES["gpt"], code="vha.VHA", heads=(), routes=("dygraph",), attention_core="forward"),
    "lora": replace(FAMILIES["llama"], code="lora.LoRA", routes=FLEET),
    "irregular": Record("", "", {}, code="irregular.Irregular", routes=(*FLEET, "dygraph_auto", "static_auto")),
}
