"""What the frameworks call things. All that is special to one of them is here, as data.

Patterns must not tell one digit from another, since lines that differ only in digits are read as one.
Every repetition that could backtrack is bounded.
"""

import re
from functools import lru_cache


def _any(*patterns: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.ASCII | flags)


# Best first. The first few count the whole run; the others may start again in each epoch.
GLOBAL_STEPS = ("global_step", "total_step", "optimizer_step", "num_updates")
STEPS = (*GLOBAL_STEPS, "step", "iteration", "iter", "steps", "update", "batch")
# Best first. Any other loss is taken only if it is the only one.
LOSSES = (
    *("loss", "lm_loss", "train_loss", "train_loss_step", "loss_step", "training_loss", "loss_train", "total_loss"),
    *("reduced_train_loss", "loss_metrics_global_avg_loss", "global_avg_loss", "batch_loss", "step_loss"),
    *("avg_loss", "average_loss", "mean_loss"),
)
# What a table of one curve, or a hand-written loop, may call its loss.
LAST_RESORTS = ("value", "cost", "avg_cost", "train_cost")
SPELLINGS = {
    "global_step": ("global_steps", "globalstep", "trainer_global_step", "global_iter"),
    "step": ("step_id", "step_idx", "step_num", "current_step", "training_step"),
    "iter": ("iters", "iter_num", "iter_id", "itr"),
    "batch": ("batch_id", "batch_idx", "batch_index"),
    "epoch": ("epoch_id", "progress_or_epoch", "pass", "pass_id", "ep"),
    "rank": ("rank_id", "global_rank", "trainer_id", "worker_index"),
    "lr": ("learning_rate", "learningrate", "current_lr"),
    "grad_norm": ("norm", "gnorm", "gradnorm", "gradient_norm", "global_norm", "global_grad_norm"),
    "param_norm": ("params_norm", "parameter_norm"),
    "loss_scale": ("loss_scaling",),
}
NAMES = {spelling: name for name, spellings in SPELLINGS.items() for spelling in (name, *spellings)}
NAMES |= {name: name for name in STEPS}
COUNTERS = frozenset([*STEPS, "epoch", "rank"])
# `eta: 10 days, 18:04:28` is not ten of anything.
IGNORED = ("eta", "line")

_EVALUATION = "eval|evaluate|evaluation|evaluating|val|valid|validate|validation|validating|dev|test|testing"
_SUMMARY = "best|final|summary|saving|saved|checkpoint|resumed?|resuming|restored|loaded"
LOSS_NAME = _any(r"loss(?:es)?(?:_|\d|$)")
NOT_A_LOSS = _any(
    rf"(?:^|_)(?:{_EVALUATION}|best|final|min|max|scaled?|scaling|scaler|weights?|coeff?|coefficient|lambda|alpha"
    r"|ratio|factor|window|every|interval|threshold$|type|ppl|time|chunks|count|shard\d+of\d+)(?:_|$)"
)
# A word before `step` that makes it a setting or a rate.
NOT_A_COUNTER = _any(r"(?:per|max|min|num|of|save|warmup|decay|every|last|skipped|micro|sub|accumulation|lora)$")
UNIT = _any(r"(?:m?s|secs?|seconds?|min|[KMG]i?B|BPC|tokens|samples|images|\w{1,20}/(?:s|sec|it|step))$")

# A word that, in front of a line's fields or of its loss, makes it no training row.
OTHER_LABEL = _any(rf"(?<![\w./-])(?:{_EVALUATION}|{_SUMMARY})(?![\w/-]|\.\w)", flags=re.IGNORECASE)
# The value of a column such as `split` that does the same.
LABEL_COLUMNS = ("split", "mode", "phase", "stage", "subset", "type", "event", "prefix")
NOT_TRAINING = _any(
    rf"(?i:[\[(] {{0,9}}(?:{_EVALUATION})[\])])",
    rf"(?i:\b(?:{'|'.join(LABEL_COLUMNS)})['\"]? ?[:=] ?['\"]?(?:{_EVALUATION})\b)",
    r"\]\[Avg\]",  # PaddleClas: the mean of an epoch
    r"\bEND epoch",  # PaddleVideo: the same
    r"\btrain_runtime\b",  # Hugging Face and Paddle Trainers: the mean of the run
    r"\b(?:Namespace|Arguments|Config)\(",
)
# nanoGPT's estimates over held batches. They are read only when --loss-field asks for them.
ESTIMATE = _any(r"\bstep \d{1,15}: train loss \S{1,30}, val loss")

# Lines that say something about the rows after them.
MARKERS = {
    "launch": _any(
        r"ppocr INFO: train with paddle",
        r"-  ?Configuration Arguments",
        r"- arguments -",
        r"\*\*\* Running training \*\*\*",
        r"Starting job: ",
    ),
    # paddle.Model.fit prints its evaluation like its training, between these two.
    "evaluation": _any(r"\b(?:Eval|Predict) begin\.\.\."),
    "training": _any(r"\b(?:Eval|Predict) samples: \d"),
    "epoch": _any(r"(?i:(?:^|[\]:|Z-] ?)epoch:? {1,9}\d{1,9}(?: ?/ ?\d{1,9})?[ :=-]{0,80}$)"),
    "error": _any(r"(?:Error|Exception|Interrupt)(?::|$)", r"\berror: ", r"terminate called", r"Fatal Python"),
}
# A line with none of these, in lower case, is not looked at.
KEYWORDS = (
    *("loss", "cost", "step", "iter", "batch", "epoch", "fact ", "env ", "flag ", "error", "exception", "interrupt"),
    *("terminate", "fatal", "train", "arguments", "starting job", "eval ", "predict "),
)

STATEMENT = _any(r"(?:^|\] - |\]: ?|\dZ |\| |\d: )(fact|env|flag) ([\w.]{1,200})=(.*)")
# The escape byte may be lost, or spelt out by a pager, syslog or JSON.
COLOUR = _any(
    r"\x1b\[[\d;?]{0,40}[A-Za-z]",
    r"(?:\^\[|#\d{3}|\\\d{3}|\\x\db|\\u\d{3}b|\\e|\xe2\x90\x9b|\xef\xbf\xbd|\u241b|\ufffd)?\[(?:\d[\d;]{0,40})?m(?!\])"
    r"(?:(?<=\dm)(?!s\]|in\])|(?![a-z]))",
)
# Around a number, and no part of it or of its name.
WRAPPER = _any(
    r"Tensor\(shape=.{0,200}?stop_gradient=\w{4,5}, {0,20}",
    r"\b(?:tf\.)?(?:[Tt]ensor|[Aa]rray|(?:np|numpy)\.(?:float|int)\d{1,3})\(",
    r", {1,9}(?:device|dtype|grad_fn|requires_grad|shape)=[^,)]{1,60}(?=[,)])",
)
# What another writer puts on a row's line: a progress bar, or Slurm's last word.
INTRUSION = _any(
    r"\d{1,3}%\|[^|]{0,900}\|[^\[\]]{0,60}\[[^\]]{0,900}\]", r"\b\d{1,15}it \[\d[^\]]{0,900}\]", r"slurmstepd: .*"
)
# What a logger, CI or launcher puts in front of a message ends with one of these.
PREFIX = _any(
    r"\d\d[-/]\d\d(?:[-/]\d{2,4})?[T _]\d\d:\d\d:\d\d(?:[.,]\d{1,9})?Z?",
    r"^\[?\d\d:\d\d:\d\d(?:[.,]\d{1,9})?",
    r"\b(?:INFO|DEBUG|WARNING|TRAIN(?=\]))\b",
    r"\.py(?::| line | {0,2}\[line:)\d{1,6}",
    r"\b(?:stdout|stderr) [FP] ",
)
# Each has one group: the rank.
RANK_PREFIX = _any(
    r"(?i:\[(?:rank|default|worker|trainer|node|gpu)[ :=_]{0,2}(\d{1,6})(?:/\d{1,6})?\])",  # torchrun
    r"\[\d{1,6},(\d{1,6})\]<std",  # MPI
    r"^(?:\S{1,40}Z )? {0,9}(\d{1,6}): ",  # Slurm
    r"^\[?(?!(?i:step|iter|batch|epoch))[A-Za-z][\w./-]{0,80}?[-_]"
    r"(\d{1,6})(?: {1,40}\| |: |(?:/[\w-]{1,60})?\] )",  # Compose, pdsh, kubectl
    r"^\(\w{1,40} pid=(\d{1,9})",  # Ray
)


@lru_cache(maxsize=4096)
def column_name(label: str) -> str:
    """`Learning Rate`, `train/learning_rate` and `LR` are all `lr`."""
    label = label[:300]
    name = "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", label).lower()))
    bare = re.sub(r"\([^()]*\)\s*$", "", label)
    if bare != label and (known := column_name(bare)) in (*NAMES, *LOSSES):
        return known
    return NAMES.get(name) or NAMES.get(name.removeprefix("train_")) or name


@lru_cache(maxsize=4096)
def is_loss(name: str) -> bool:
    """Whether a column could be the training loss."""
    return name in LOSSES or (bool(LOSS_NAME.search(name)) and not NOT_A_LOSS.search(name))
