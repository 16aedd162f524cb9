"""The trainer's flags, as records."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Shape:
    """The size of the model, under the names of PaddleNLP's `GPTConfig`."""

    vocab_size: int
    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    intermediate_size: int
    max_position_embeddings: int


@dataclass(frozen=True)
class Recipe:
    """What decides the curve. Every mode of one recipe must give the same numbers."""

    model_type: str
    model_name_or_path: str
    input_dir: str
    eos_token_id: int | None
    uneven_masks: bool
    max_seq_len: int
    global_batch_size: int
    max_lr: float
    min_lr: float
    warmup_rate: float
    decay_steps: int
    lr_decay_style: str
    weight_decay: float
    grad_clip: float
    grad_clip_style: str
    adam_beta1: float
    adam_beta2: float
    adam_epsilon: float
    hidden_dropout_prob: float
    attention_probs_dropout_prob: float
    use_amp: bool
    seed: int


@dataclass(frozen=True)
class Mode:
    """How the work is split and executed."""

    device: str
    graph: str
    parallel_api: str
    dp_degree: int
    mp_degree: int
    pp_degree: int
    sharding_degree: int
    use_sharding: bool
    sharding_stage: int
    sequence_parallel: bool
    mp_optimizer: str
    mp_plan: str
    use_recompute: bool
    recompute_granularity: str
    micro_batch_size: int
    corrections: tuple[str, ...]

    @property
    def data_shards(self) -> int:
        return self.dp_degree * self.sharding_degree

    @property
    def ranks(self) -> int:
        return self.data_shards * self.mp_degree * self.pp_degree

    @property
    def route(self) -> str:
        """The module in `modes/` that trains this mode."""
        auto = self.parallel_api == "auto"
        if self.graph == "static":
            return "static_single" if self.ranks == 1 else "static_auto" if auto else "static_fleet"
        if auto and self.ranks > 1:
            return "dygraph_auto"
        if self.pp_degree > 1:
            return "pipeline"
        if self.use_sharding and self.sharding_stage > 1:
            return "group_sharded"
        return "dygraph_fleet" if self.use_sharding or self.mp_degree > 1 else "dygraph"


@dataclass(frozen=True)
class Loop:
    """How long to train and what to do between steps. A frequency of 0 means never."""

    max_steps: int
    logging_freq: int
    eval_freq: int
    eval_iters: int
    save_steps: int
    output_dir: str
    report_shards: int
    pause_after: int
    resume_from: str


@dataclass(frozen=True)
class Flags:
    shape: Shape
    recipe: Recipe
    mode: Mode
    loop: Loop
