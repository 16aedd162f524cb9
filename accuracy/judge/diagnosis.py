"""From the tables alone: in which stage of a training step did the numbers first go wrong?

A step feeds a batch (tokens), computes the loss, then the gradient (grad_norm), and updates the weights
(param_norm) at some rate (lr). An error reaches everything after it, so the earliest sign names the stage.
A stage is named only if the stages before it are shown to be right; otherwise the evidence says what would tell.

Each rule below returns a diagnosis if it applies, and the first that does stands.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from accuracy.judge.gaps import Gap, measure_gaps
from accuracy.judge.noise_rules import MOST_ROUNDING, OTHER_SEED_GAP, lasts, raggedness
from accuracy.results.findings import MOVED, Finding, Kind
from accuracy.results.model import Stage
from accuracy.results.trace import Trace

INPUTS = ("input_checksum", "input_count", "tokens")
METRICS = (*INPUTS, "loss", "grad_norm", "clipped_grad_norm", "lr", "param_norm")
# All sizes are relative. A gap that stays within a few float32 values is rounding, whatever its shape.
LAST_BITS = 2e-6
# The most that other kernels move each metric in a short run. Beyond it a ragged gap is not called drift.
DRIFT = {"loss": 1e-4, "grad_norm": 1e-2}
# With only a loss, it takes this many steps to show that a small gap leans to neither side.
DRIFT_STEPS = 30
# A gap beyond this is not amplified rounding, however ragged.
FAR_OFF = {"loss": 3e-3, "grad_norm": 0.3}
# Wrong weights or a wrong forward pass move the gradient norm more than the loss, but seldom this many times more,
# and never the second many times.
GRADIENT_LEAD = 300
SURE_GRADIENT_LEAD = 3000
# To clear the forward and backward pass, the first loss and gradient norm must be shown to agree this closely.
CLEARED = 2e-4
# A gap is sudden if it is this many times the largest that the steps before it can have had.
SUDDEN = 30
# Another batch moves the loss by at least this much.
OTHER_BATCH = 1e-3


@dataclass(frozen=True)
class Diagnosis:
    stage: Stage | None
    evidence: str | None


def diagnose(
    findings: Sequence[Finding], traces: Sequence[Trace], ranks: int, resumed_at: Sequence[int] = ()
) -> Diagnosis:
    """`resumed_at` has the first step after each checkpoint that the run loaded."""
    findings = [finding for finding in findings if finding.kind in MOVED]
    for finding in findings:
        if finding.kind is Kind.FACT_CHANGED and "digest" in str(finding.metric):
            return Diagnosis(Stage.FORWARD, f"{finding.metric} changed, so the run started from other inputs.")
    case = _open_case(findings, traces, ranks, resumed_at)
    if case is None:
        return Diagnosis(None, None)
    for rule in RULES:
        if diagnosis := rule(case):
            return diagnosis
    return _update(case)


@dataclass(frozen=True)
class _Case:
    by_metric: dict[str, list[Gap]]
    # The first step at which ranks that should agree do not, and the first with any sign at all.
    ranks_part_at: int | None
    first: int | None
    ranks: int
    resumed_at: Sequence[int]

    def gap(self, metric: str) -> Gap | None:
        return self.by_metric[metric][0] if metric in self.by_metric else None

    @property
    def loss(self) -> Gap:
        return self.by_metric["loss"][0]

    @property
    def start(self) -> int:
        return int(self.loss.steps[0])

    def leaves_first(self, metric: str) -> bool:
        gap = self.gap(metric)
        return gap is not None and gap.onset is not None and gap.onset == self.first

    def on_ranks(self, metric: str) -> str:
        """Name the ranks, if only some of them are wrong."""
        own = [gap for gap in self.by_metric[metric] if gap.rank is not None]
        wrong = sorted(gap.rank or 0 for gap in own if gap.onset == self.by_metric[metric][0].onset)
        return f" on rank {', '.join(map(str, wrong))} only" if 0 < len(wrong) < len(own) else ""

    def weights_were_right(self, step: int) -> bool:
        weights = self.gap("param_norm")
        before = weights.before(weights.greatest, step) if weights else np.zeros(0)
        return weights is not None and len(before) > 0 and bool(before.max() <= weights.rounding)

    def weights_moved_before(self, step: int) -> bool:
        """Noise moves the weights too, so this counts only where the first losses show none."""
        weights = self.gap("param_norm")
        if weights is None or self.loss.noise > self.loss.rounding:
            return False
        return bool((weights.before(weights.least, step) > weights.rounding).any())


def _open_case(
    findings: Sequence[Finding], traces: Sequence[Trace], ranks: int, resumed_at: Sequence[int]
) -> _Case | None:
    """Return None if there is no loss, or if no finding is about the metrics that tell a stage."""
    if any(trace.metric == "lr_sum" and trace.bad.any() for trace in traces) and not any(
        trace.metric == "lr" and trace.bad.any() for trace in traces
    ):
        # The first group's rate is right, and another group's or optimizer's is not.
        of_all_groups = [trace.model_copy(update={"metric": "lr"}) for trace in traces if trace.metric == "lr_sum"]
        traces = [*(trace for trace in traces if trace.metric != "lr"), *of_all_groups]
    traces = [trace for trace in traces if trace.metric in METRICS]
    parted = [finding.steps[0] for finding in findings if finding.kind is Kind.RANKS_DISAGREE and len(finding.steps)]
    if not parted and not any(finding.metric in METRICS for finding in findings):
        return None
    # A lasting gap can be a finding although no single step is outside its limit.
    by_metric = measure_gaps(traces, use_limits=any(trace.checked and trace.bad.any() for trace in traces))
    if "loss" not in by_metric:
        return None
    onsets = [of_ranks[0].onset for of_ranks in by_metric.values()]
    first = min((step for step in [*onsets, *parted] if step is not None), default=None)
    return _Case(by_metric, min(parted, default=None), first, ranks, resumed_at)


def _other_input(case: _Case) -> Diagnosis | None:
    for metric in filter(case.leaves_first, INPUTS):
        where = f"at step {case.first}{case.on_ranks(metric)}"
        if metric == "tokens":
            return Diagnosis(Stage.FORWARD, f"The number of tokens is wrong {where}.")
        return Diagnosis(Stage.FORWARD, f"The input changed {where}: the batch is not the expected one.")
    return None


def _only_the_logged_rate(case: _Case) -> Diagnosis | None:
    rate = case.gap("lr")
    if rate is None or rate.onset is None or rate.onset >= case.loss.steps[-1] - 1:
        return None
    others = [gap for metric, ranks in case.by_metric.items() if metric != "lr" for gap in ranks]
    if any((gap.least > gap.rounding).any() for gap in others):
        return None
    moved = f"comes one step {way}" if (way := rate.shift()) else f"differs from step {rate.onset}"
    return Diagnosis(
        None,
        f"The logged learning rate {moved}, but every loss is equal. Either only the logging changed, or the "
        "change is too small for the loss to show.",
    )


def _drift(case: _Case) -> Diagnosis | None:
    if not _only_noisy_metrics_moved(case):
        return None
    noisy = [gap for metric in DRIFT for gap in case.by_metric.get(metric, ())]
    if not all(_is_drift(gap) for gap in noisy):
        return None
    size = max(np.abs(gap.values).max() for gap in case.by_metric["loss"])
    is_loss_alone = size > LAST_BITS and "grad_norm" not in case.by_metric
    if is_loss_alone and len(case.loss.steps) < DRIFT_STEPS:
        return Diagnosis(
            None,
            f"The loss is off by {size:.1e} at most, which may be rounding noise or a small bug. "
            f"{len(case.loss.steps)} steps cannot tell them apart. Train more steps, or log grad_norm on both sides.",
        )
    evidence = f"The differences stay the size of rounding noise: {size:.1e} of the loss at most."
    if is_loss_alone:
        evidence += " Some real bugs are as small. Log grad_norm on both sides to see more."
    return Diagnosis(Stage.DRIFT, evidence)


def _only_noisy_metrics_moved(case: _Case) -> bool:
    exact = (case.gap(metric) for metric in (*INPUTS, "lr"))
    if case.ranks_part_at is not None or any(gap and gap.onset is not None for gap in exact):
        return False
    # The parameter norm averages noise away, so noise moves it far less than it moves the loss.
    weights = case.gap("param_norm")
    return weights is None or weights.least.max() <= max(5 * weights.rounding, 0.1 * np.abs(case.loss.values).max())


def _is_drift(gap: Gap) -> bool:
    if gap.greatest.max() <= LAST_BITS:
        return True
    if not gap.values.any():
        return gap.metric != "loss"
    # One wrong step among exact ones is a spike. A small bug leans to one side, and noise does not.
    is_spread = len(gap.values) > 4 and np.count_nonzero(gap.values) > len(gap.values) / 2
    return bool(is_spread and not lasts(gap.values, LAST_BITS) and np.abs(gap.values).max() <= DRIFT[gap.metric])


def _shift(case: _Case) -> Diagnosis | None:
    for metric, name in ("lr", "learning rate"), ("loss", "loss"):
        if case.leaves_first(metric) and (way := case.by_metric[metric][0].shift()):
            return Diagnosis(Stage.SCHEDULE, f"The {name} is the expected curve, shifted to come one step {way}.")
    return None


def _scaled_loss(case: _Case) -> Diagnosis | None:
    norm, step = case.gap("grad_norm"), case.loss.onset
    if norm is None or step is None or not (factor := case.loss.whole_factor(step, case.ranks)):
        return None
    how = _name_factor(factor, case.ranks)
    if norm.whole_factor(step, case.ranks) == factor:
        return Diagnosis(
            Stage.FORWARD,
            f"The loss and the gradient norm are both {how}, from step {step}. The loss is scaled wrongly, as by "
            "a sum over micro-batches or ranks in place of their mean.",
        )
    if norm.onset is None:
        return Diagnosis(None, f"The logged loss is {how}, but every gradient norm is right. Look at the logging.")
    return None


def _first_loss(case: _Case) -> Diagnosis | None:
    if case.start > 1:
        return None
    norm = case.gap("grad_norm")
    for loss in case.by_metric["loss"]:
        is_wrong = loss.starts_wrong
        if loss.starts_off and norm is not None and norm.starts_wrong:
            # A small gap might be noise. The gradient norm speaks for it, unless it is out of all proportion.
            lead = SURE_GRADIENT_LEAD if loss.starts_small else GRADIENT_LEAD
            is_wrong = is_wrong or norm.least[0] <= lead * loss.greatest[0]
        # Where the next steps hide the noise, only the limit can say. A wrong adapter barely moves the first loss.
        if is_wrong or (_may_hide_noise(case, loss, norm) and loss.has_first_limit):
            where = f"at step {case.start}{case.on_ranks('loss')}"
            like_seeds = loss.least[0] <= OTHER_SEED_GAP and raggedness(loss.values) > MOST_ROUNDING
            also = " Another seed or GPU model would look the same." if like_seeds and _has_only_curves(case) else ""
            return Diagnosis(Stage.FORWARD, f"The loss is wrong {where}, before any update.{also}")
    return None


def _may_hide_noise(case: _Case, loss: Gap, norm: Gap | None) -> bool:
    """Whether the first loss is off, and nothing shows that this is noise beside an error of the gradient."""
    is_off = loss.starts_off and bool(loss.is_outside_limit[0])
    return is_off and not loss.starts_small and not (norm and norm.whole_factor(case.start, case.ranks))


def _has_only_curves(case: _Case) -> bool:
    """Whether nothing vouches for the weights and the data."""
    return "param_norm" not in case.by_metric and "input_checksum" not in case.by_metric


def _rate(case: _Case) -> Diagnosis | None:
    if not case.leaves_first("lr"):
        return None
    return Diagnosis(Stage.SCHEDULE, f"The learning rate goes wrong first, at step {case.first}{case.on_ranks('lr')}.")


def _first_gradient(case: _Case) -> Diagnosis | None:
    norm = case.gap("grad_norm")
    if norm is None or case.start > 1 or norm.steps[0] != case.start or not norm.starts_wrong:
        return None
    loss_size = max(gap.greatest[0] for gap in case.by_metric["loss"])
    is_far_ahead = norm.least[0] > GRADIENT_LEAD * loss_size or norm.whole_factor(case.start, case.ranks)
    if loss_size <= 2 * case.loss.rounding or (is_far_ahead and not _may_hide_noise(case, case.loss, norm)):
        return _wrong_gradient(case, norm, case.start)
    return Diagnosis(
        None,
        f"The gradient norm is wrong at step {case.start}, before any update, so the cause is the forward or the "
        f"backward pass. The loss is known only to {loss_size:.0e}, which cannot tell them apart.",
    )


def _later_gradient(case: _Case) -> Diagnosis | None:
    norm, step = case.gap("grad_norm"), case.first
    if norm is None or step is None or step == case.start or not case.leaves_first("grad_norm"):
        return None
    if case.weights_moved_before(step):
        return None
    lead = norm.at(norm.least, step) / max(case.loss.at(case.loss.greatest, step), case.loss.rounding)
    is_alone = not case.leaves_first("loss")
    if lead > SURE_GRADIENT_LEAD or (is_alone and (lead > GRADIENT_LEAD or case.weights_were_right(step))):
        return _wrong_gradient(case, norm, step)
    return None


def _wrong_gradient(case: _Case, norm: Gap, step: int) -> Diagnosis:
    gap = norm.at(norm.values, step)
    if factor := norm.whole_factor(step, case.ranks):
        how = _name_factor(factor, case.ranks)
    elif not np.isfinite(norm.at(norm.actual, step)):
        how = f"not finite{case.on_ranks('grad_norm')}"
    elif abs(gap) < 1e-3:
        how = f"off by {abs(gap):.1e}{case.on_ranks('grad_norm')}"
    else:
        how = f"{1 + gap:.5g}x what it should be{case.on_ranks('grad_norm')}"
    return Diagnosis(Stage.GRADIENT, f"The loss is right at step {step} but the gradient norm is {how}.")


def _name_factor(factor: float, ranks: int) -> str:
    whole = round(max(factor, 1 / factor))
    words = f"exactly {whole}x" if factor > 1 else f"exactly 1/{whole} of what it should be"
    return f"{words}, the number of ranks" if whole == ranks else words


def _clip(case: _Case) -> Diagnosis | None:
    if not case.leaves_first("clipped_grad_norm") or case.leaves_first("loss") or case.leaves_first("grad_norm"):
        return None
    if "grad_norm" not in case.by_metric or not _stands_out(case):
        return None
    return Diagnosis(
        Stage.OPTIMIZER, f"At step {case.first} the gradient norm is right before the clip, and not after."
    )


def _jump(case: _Case) -> Diagnosis | None:
    loss, step = case.loss, case.first
    if step is None or step == case.start or not case.leaves_first("loss"):
        return None
    size, where = loss.at(loss.least, step), f"at step {step}{case.on_ranks('loss')}"
    if size <= MOST_ROUNDING and loss.is_wrong.sum() > 2 and not _stands_out(case):
        # In 16 bits, runs can agree exactly until one value rounds the other way, and be noisy from there.
        return None
    # An update that spares the weights' norm can still move the loss, but by little in one step.
    if size > 10 * max(LAST_BITS, loss.before(loss.least, step).max()) and case.weights_were_right(step):
        return Diagnosis(Stage.FORWARD, f"The loss jumps {where}, from weights that were right.")
    before = loss.before(loss.greatest, step)
    if len(before) < 3 or size <= SUDDEN * max(before.max(), LAST_BITS) or case.weights_moved_before(step):
        return None
    if step in case.resumed_at:
        return Diagnosis(
            Stage.FORWARD,
            f"The loss jumps {where}, the first after a checkpoint was loaded and before any update. Look at the "
            "position in the data, the random state and the loaded weights.",
        )
    if step - 1 in case.resumed_at and step - 1 in loss.steps:
        return Diagnosis(
            Stage.OPTIMIZER,
            f"The loss is right just after a checkpoint was loaded, and jumps {where}, after the first update. "
            "Look at the optimizer's loaded state.",
        )
    after = loss.values[loss.steps >= step][:5]
    if size > OTHER_BATCH and min(after.max(), -after.min()) > size / 3:
        return Diagnosis(
            Stage.FORWARD,
            f"After {len(before)} matching steps the loss jumps {where}, and then scatters to both sides, as on "
            "other batches. Look at the order of the data, as after a resume or at the end of an epoch.",
        )
    weights = case.gap("param_norm")
    has_exact_weights = weights is not None and not weights.lacks_digits
    remedy = "`check --locate`" if has_exact_weights else "param_norm on both sides, with all its digits,"
    return Diagnosis(
        None,
        f"After {len(before)} matching steps the loss jumps {where}. Either that step's input or the update before "
        f"it is wrong; {remedy} would tell which.",
    )


RULES = (
    _other_input,
    _only_the_logged_rate,
    _drift,
    _shift,
    _scaled_loss,
    _first_loss,
    _rate,
    _first_gradient,
    _later_gradient,
    _clip,
    _jump,
)


def _update(case: _Case) -> Diagnosis:
    """Nothing before the update was seen to be wrong. That blames the update only if it could have been seen."""
    if doubt := _doubt(case):
        return Diagnosis(None, doubt)
    if case.ranks_part_at == case.first:
        return Diagnosis(Stage.OPTIMIZER, f"The gradient norm is right, but the ranks disagree from step {case.first}.")
    left = " and ".join(filter(case.leaves_first, METRICS))
    return Diagnosis(
        Stage.OPTIMIZER,
        f"The first loss and gradient and the learning rate are right; {left} went wrong at step {case.first}, "
        "after an update.",
    )


def _doubt(case: _Case) -> str | None:
    """Say why the stages before the update are not cleared, if they are not."""
    if case.first is None or not _stands_out(case):
        if case.loss.lacks_digits and (np.abs(case.loss.actual - case.loss.expected) <= 3 * case.loss.unit).all():
            return "The loss is off only in its last printed digit. More digits would tell where the gap begins."
        return "The gap is as ragged as noise, so it points to no stage. `compare --noise` judges whether it is noise."
    if case.first == case.start > 1:
        return f"The first compared step, {case.start}, is already wrong. Step 1 would settle the stage."
    if lacking := [metric for metric in ("grad_norm", "lr") if metric not in case.by_metric]:
        return (
            f"The first clear sign comes at step {case.first}. "
            f"The logs have too few metrics to tell more: {' and '.join(lacking)} on both sides would settle it."
        )
    for metric in "loss", "grad_norm":
        if (known := max(gap.greatest[0] for gap in case.by_metric[metric])) > CLEARED:
            remedy = "More digits, or less noise," if case.by_metric[metric][0].lacks_digits else "Less noise"
            return (
                f"The first clear sign comes at step {case.first}, but the first {metric} is known only to "
                f"{known:.0e}, which could hide an error in any stage. {remedy} would settle it."
            )
    return None


def _stands_out(case: _Case) -> bool:
    """Whether anything moved in a way that amplified rounding does not."""
    if not _only_noisy_metrics_moved(case):
        return True
    noisy = (case.gap(metric) for metric in ("loss", "grad_norm", "clipped_grad_norm"))
    return any(
        lasts(gap.values, gap.noise) or gap.least.max() > FAR_OFF.get(gap.metric, FAR_OFF["grad_norm"])
        for gap in noisy
        if gap
    )
