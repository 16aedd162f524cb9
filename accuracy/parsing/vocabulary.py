"""What logs call things: the names and phrases that many frameworks share, joined with those of profiles.yaml.

Lines that differ only in their digits are read once (see shapes.py), so a pattern should match any digits alike.
Every repetition that could backtrack is bounded.
"""

import re
from enum import Enum, auto
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

PROFILES: dict[str, dict[str, Any]] = yaml.load(
    Path(__file__).with_name("profiles.yaml").read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)
)


def _of_profiles(key: str) -> list[Any]:
    return [profile[key] for profile in PROFILES.values() if key in profile]


def _any(*patterns: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.ASCII | flags)


# ---- Names, in lower case with underscores.

# Best first. The first few count the whole run; the others may start again in each epoch.
GLOBAL_STEPS = ("global_step", "total_step", "optimizer_step", "num_updates")
STEPS = (*GLOBAL_STEPS, "step", "iteration", "iter", "steps", "update", "batch")
# Best first. Any other loss is taken only if it is the only one.
LOSSES = (
    *("loss", "lm_loss", "train_loss", "train_loss_step", "loss_step", "training_loss", "loss_train", "total_loss"),
    *(name for names in _of_profiles("losses") for name in names),
    *("batch_loss", "step_loss", "avg_loss", "average_loss", "mean_loss"),
)
# What a table of one curve, or a hand-written loop, may call its loss.
LAST_RESORTS = ("value", "cost", "avg_cost", "train_cost", "xent", "nll", "cross_entropy")
SPELLINGS = {
    "global_step": ("global_steps", "globalstep", "trainer_global_step", "global_iter"),
    "step": ("step_id", "step_idx", "step_num", "current_step", "training_step"),
    "iter": ("iters", "iter_num", "iter_id", "itr"),
    "batch": ("batch_id", "batch_idx", "batch_index", "minibatch", "mini_batch"),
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
IGNORED = ("eta", "line", "lineno")

# Where a log has no field of the name on the left, the first one that matches stands in for it.
STAND_INS = {
    # `lr-AdamW/pg1`, `optim/learning_rate_group0`, `optim0_lr0`, `actor/lr`
    "lr": _any(r"(?:^|_)(?:lr|learning_rate)\d?(?:$|_(?!scale|mult|decay|ratio|factor|warmup|sched|min|max))"),
    # `optim/total_grad_norm`, `grad_2.0_norm_total`, `l2_norm/grad/global`, `actor/grad_norm`, `grad/norm/total`
    "grad_norm": _any(
        r"^(?:(?:train|training|optim|optimizer|actor|policy|total|global|l2|metrics)_){0,3}"
        r"(?:grad(?:ient)?s?_(?:[\dl_]{1,6})?norm|l2_norm_grad|grad$)(?:_total|_global)?$"
    ),
}
# Any other name with one of these words may be the step, as `current_steps` is, if its values count.
COUNTING_WORD = _any(r"(?:^|_)(?:steps?|it|iters?|iterations?|updates?|batch|batches|minibatch)(?:_|$)")
NOT_COUNTING = _any(
    r"(?:^|_)(?:m?s|secs?|per|size|loss|cost|avg|tokens|samples|skipped|nan|eval|val|valid|test|best|lr)(?:_|$)",
    r"(?<!^)(?<!^train_)(?:time|timing)",  # `step_time`, but not Composer's `time/batch`
    r"^(?:max|total|warmup|save|logging)_",
)

_EVALUATION = "eval|evaluate|evaluation|evaluating|val|valid|validate|validation|validating|dev|test|testing"
_SUMMARY = "best|final|summary|saving|saved|checkpoint|resumed?|resuming|restored|loaded"
EVALUATION_NAME = _any(rf"(?:^|_)(?:{_EVALUATION})(?:_|$)")
LOSS_NAME = _any(r"loss(?:es)?(?:_|\d|$)")
NOT_A_LOSS = _any(
    rf"(?:^|_)(?:{_EVALUATION}|best|final|min|max|scaled?|scaling|scaler|weights?|coeff?|coefficient|lambda|alpha"
    r"|ratio|factor|window|every|interval|threshold$|type|ppl|time|chunks|count|shard\d+of\d+)(?:_|$)"
)
# The Hugging Face and Paddle Trainers end with the mean of the run, as `train_loss` beside this field.
RUN_SUMMARY = "train_runtime"
# In a table with one value a row, the column that says which metric it is.
METRIC_COLUMNS = ("tag", "metric", "key", "name")
# A column whose value, such as `val`, can make a row no training row.
LABEL_COLUMNS = ("split", "mode", "phase", "stage", "subset", "type", "event", "prefix")

# ---- Phrases of a console line.

# Each profile's cue, with the patterns and replacements for the lines that match it.
REWRITES = [(_any(profile["cue"]), profile["rewrite"]) for profile in PROFILES.values() if "cue" in profile]
# Bytes of another encoding between a name and its number, such as GBK's wide colon or Latin-1's no-break space.
UNDECODED_JOINT = _any(r"(?<=[A-Za-z])[\ufffd\x1a]{1,4}(?= ?(?:[-\d\[]|nan|inf))")

# A word before `step` that makes it a setting or a rate.
NOT_A_COUNTER = _any(r"(?:per|max|min|num|of|save|warmup|decay|every|last|skipped|micro|sub|accumulation|lora)$")
UNIT = _any(r"(?:m?s|secs?|seconds?|min|[KMG]i?B|BPC|tokens|samples|images|\w{1,20}/(?:s|sec|it|step))$")
# A word that, in front of a line's fields or of its loss, makes it no training row.
_LABEL_END = r"(?![\w/-]|\.\w| ?[:=] ?(?:n/a|none|null|false)\b)"
EVALUATION_OR_SUMMARY = _any(rf"(?<![\w./-])(?:{_EVALUATION}|{_SUMMARY}){_LABEL_END}", flags=re.IGNORECASE)
# The same for a word between the fields in front of the loss, as in `epoch 1 | validation | step 3 | loss 2.5`.
EVALUATION_LABEL = _any(rf"(?<![\w./=-])(?:{_EVALUATION}){_LABEL_END}", flags=re.IGNORECASE)
NOT_TRAINING = _any(
    rf"(?i:[\[(] {{0,9}}(?:{_EVALUATION}) ?[\])])",
    rf"(?i:\b(?:{'|'.join(LABEL_COLUMNS)})['\"]? ?[:=] ?['\"]?(?:{_EVALUATION})\b)",
    r"\b(?:Namespace|Arguments|Config)\(",
    *_of_profiles("evaluation"),
)
ESTIMATE = _any(*_of_profiles("estimate"))
FALLBACK = _any(
    r"(?i:\bepoch[ :\[]{0,3}[\d/\]]{0,20}[ ,:_]{0,3}(?:ended|finished|done|completed?|results|summary)\b)",
    r"(?i:\b(?:end of|finished|completed) epoch\b)",
    *_of_profiles("fallback"),
)


class Marker(Enum):
    """A line that says something about the rows after it."""

    LAUNCH = auto()
    RESUME = auto()
    ERROR = auto()
    EVALUATION_BEGINS = auto()
    EVALUATION_ENDS = auto()
    # Such as `*** Evaluating ***`. Nothing marks where that evaluation ends.
    EVALUATION_HEADING = auto()
    # Such as `Epoch 3/5`, alone on its line.
    EPOCH_HEADING = auto()
    # Any other line that names an epoch, such as `Epoch 2 took 5 s`. It may come before or after that epoch's rows.
    EPOCH_MENTION = auto()


MARKERS = {
    Marker.LAUNCH: _any(*_of_profiles("launch")),
    Marker.RESUME: _any(r"(?i:\bresum(?:ed|ing) (?:training )?from\b(?! ?[:=]))", *_of_profiles("resume")),
    Marker.ERROR: _any(r"(?:Error|Exception|Interrupt)(?::|$)", r"\berror: ", r"terminate called", r"Fatal Python"),
    Marker.EVALUATION_BEGINS: _any(*_of_profiles("evaluation_begins")),
    Marker.EVALUATION_ENDS: _any(*_of_profiles("evaluation_ends")),
    Marker.EPOCH_HEADING: _any(r"(?i:(?:^|[\]:|Z-] ?)epoch:? {1,9}\d{1,9}(?: ?/ ?\d{1,9})?[ :=-]{0,80}$)"),
}
# A heading starts with the word, after any decoration, and reports no result itself.
EVALUATION_HEADING = _any(
    r"(?:^|[\]:|>*=#\[-]|\b(?:run|running|start|starting|begin|beginning|doing|performing|final)|开始) {0,20}"
    rf"(?:{_EVALUATION}){_LABEL_END}(?!.{{0,200}}\d\.\d)",
    flags=re.IGNORECASE,
)
EPOCH_NUMBER = _any(r"(?<!\w)(?<!best )(?<!max )(?<!per )epoch[ :#=\[]{0,4}(\d{1,9})(?!\.?\d)", flags=re.IGNORECASE)

# A line is read only if it matches one of these, in any letter case. The rest of a long log costs almost nothing.
KEYWORDS = (
    *("loss", "cost", "xent", "nll", "entropy", "step", "iter", "itr", "update", "batch", "epoch"),
    *("fact ", "env ", "flag ", "error", "exception", "interrupt", "terminate", "fatal", "resum"),
    *(r"\beval", r"\bvalid", r"\btest"),
    *(pattern for key in ("cue", "launch", "resume", "evaluation_begins") for pattern in _of_profiles(key)),
    *_of_profiles("evaluation_ends"),
)

STATEMENT = _any(r"(?:^|\] - |\]: ?|\dZ |\| |\d: )(fact|env|flag) ([\w.]{1,200})=(.*)")
# The escape byte may be lost, or spelt out by a pager, syslog or JSON.
COLOUR = _any(
    r"\x1b\[[\d;?]{0,80}[A-Za-z]",
    r"(?:\^\[|#\d{3}|\\\d{3}|\\x\d+b|\\u\d+b|\\e|\u241b|\ufffd)?\[(?:\d[\d;]{0,80})?m(?!\])"
    r"(?:(?<=\dm)(?!s\]|in\])|(?![a-z]))",
)
# Around a number, and no part of it or of its name.
WRAPPER = _any(
    r"Tensor\(shape=.{0,200}?stop_gradient=\w{4,5}, {0,20}",
    r"\bDTensor\(local_tensor=",
    r", device_mesh=DeviceMesh\(.{0,400}?placements=\(.{0,300}?\),?\)(?=\))",
    r"\b(?:tf\.)?(?:[Tt]ensor|[Aa]rray|(?:np|numpy)\.(?:float|int)\d{1,4})\(",
    r", {1,9}(?:device|dtype|grad_fn|requires_grad|shape)=[^,)]{1,60}(?=[,)])",
)
# What another writer puts on a row's line: tqdm's bar, with its count and the fields in its brackets, or Slurm.
OTHER_WRITER = _any(
    r"(?:\d{1,4}%\|[^|]{0,900}\| {0,9}(?P<count>\d+(?=/))?[^\[\]]{0,60}"
    r"|(?<![\w.])(?:\|[^|]{0,900}\| )?(?P<open_count>\d[\d.e]{0,20})(?:it|/\?) (?=\[\d))"
    r"\[(?P<postfix>[^\]]{0,900})\]",
    r"slurmstepd: .*",
)
# Keras' bar, as `32/96 [====>....] - ETA: 2s - loss: 5.1`, with another line, or with none.
KERAS_BAR = _any(
    r"(?<![\w/])(?P<count>\d+)/(?P<total>\d+|Unknown) (?:\[[=>.]{5,80}\]|\u2501{5,80}|(?=- \d+s - ))(?P<eta> - ETA)?"
)
# What a logger, CI or launcher puts in front of a message ends with one of these.
PREFIX = _any(
    r"\d\d[-/]\d{2,4}(?:[-/]\d{2,4})?[T _]\d{2,4}:\d{2,4}:\d{2,4}(?:[.,]\d{1,9})?Z?",
    r"^\[?\d{2,4}:\d{2,4}:\d{2,4}(?:[.,]\d{1,9})?",
    r"^[IWEF]\d{4,8} \d{2,4}:\d{2,4}:\d{2,4}(?:\.\d{1,9})? {1,9}\d{1,20}",  # glog, with the thread
    r"\b(?:INFO|DEBUG|WARNING|TRAIN(?=\]))\b",
    r"\.py(?::| line | {0,2}\[line:)\d{1,6}",
    r"\b(?:stdout|stderr) [FP] ",
)
# Each has one group: the rank.
RANK_PREFIX = _any(
    r"(?i:\[(?:rank|default|worker|trainer|node|gpu)[ :=_]{0,2}(\d{1,6})(?:/\d{1,6})?\])",  # torchrun
    r"\[\d{1,6},(\d{1,6})\]<std",  # MPI
    r"^(?:\S{1,50}Z )? {0,9}(\d{1,6}): ",  # Slurm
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


@lru_cache(maxsize=4096)
def may_count(name: str) -> bool:
    """Whether a column that is none of `STEPS` could still be the step."""
    return bool(COUNTING_WORD.search(name)) and not NOT_COUNTING.search(name)


@lru_cache(maxsize=4096)
def stands_for(name: str) -> str | None:
    """Return `lr` or `grad_norm` if the column is that metric, under this or another name."""
    if EVALUATION_NAME.search(name) or re.search(r"(?:^|_)(?:min|max|base|peak|initial)_", name):
        return None
    return next((metric for metric, spelling in STAND_INS.items() if spelling.search(name)), None)
