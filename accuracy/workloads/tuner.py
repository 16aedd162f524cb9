"""Let Paddle's `RuleBasedTuner` plan a static GPT for a simulated cluster, and log the plan as facts."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import paddle
from paddle.distributed.auto_parallel.static.cluster import Cluster
from paddle.distributed.auto_parallel.static.dist_context import DistributedContext
from paddle.distributed.auto_parallel.static.tuner.rule_based_tuner import RuleBasedTuner

from accuracy.workloads import device, legacy_ir, log, tuner_gpt
from accuracy.workloads.flags import Flags, flags_from, parser


def main(argv: Sequence[str]) -> None:
    arguments = parser()
    arguments.add_argument("--cluster_devices", type=int, required=True, help="of one simulated machine")
    arguments.add_argument("--save_plan", type=Path, help="for the trainer's --mp_plan")
    args = arguments.parse_args(argv)
    flags = flags_from(args)
    device.join(flags.mode.device, ranks=1)
    used = ("global_batch_size", "max_seq_len", "max_lr", "grad_clip", "cluster_devices")
    log.values("flag", asdict(flags.shape) | {name: getattr(args, name) for name in used})
    legacy_ir.install()
    paddle.enable_static()

    context, tensors = _serial_context(flags, args.cluster_devices)
    cost = _tune(context)
    meshes = [mesh.process_ids for mesh in context.process_meshes]
    placed = {name: context.get_tensor_dist_attr_for_program(tensor) for name, tensor in tensors.items()}
    log.values("fact", {"meshes": meshes, "cost": f"{cost:.6g}"})
    log.values(
        "fact", {f"plan.{name}": f"{at.dims_mapping} on {at.process_mesh.process_ids}" for name, at in placed.items()}
    )
    if args.save_plan:
        mappings = {name: at.dims_mapping for name, at in placed.items()}
        args.save_plan.write_text(json.dumps({"meshes": meshes, "dims_mapping": mappings}))


def _serial_context(flags: Flags, devices: int) -> tuple[Any, dict[str, Any]]:
    """Build the single-card program. Return it as the tuner wants it, with the tensors whose places we report."""
    rows, length = flags.recipe.global_batch_size, flags.recipe.max_seq_len
    inputs, positions, labels = (paddle.static.data(name, [rows, length], "int64") for name in ("x", "pos", "y"))
    loss_mask = paddle.static.data("loss_mask", [rows, length], "float32")
    attention_mask = paddle.static.data("attention_mask", [rows, 1, length, length], "float32")
    model = tuner_gpt.build_layers(flags.shape)
    logits = tuner_gpt.logits(model, flags.shape, inputs, positions, attention_mask)
    losses = paddle.nn.functional.softmax_with_cross_entropy(logits, labels.unsqueeze(2))
    counted = loss_mask.reshape([-1])
    loss = paddle.sum(losses.reshape([-1]) * counted) / paddle.sum(counted)

    cluster = Cluster()
    cluster.gen_default_config_cluster(node_count=1, device_count=devices)
    clip = paddle.nn.ClipGradByGlobalNorm(flags.recipe.grad_clip) if flags.recipe.grad_clip else None
    context = DistributedContext(
        serial_main_prog=paddle.static.default_main_program(),
        serial_startup_prog=paddle.static.default_startup_program(),
        serial_optimizer=paddle.optimizer.AdamW(flags.recipe.max_lr, grad_clip=clip),
        serial_loss=loss,
        cluster=cluster,
        feed_vars={"inputs": [inputs, positions, loss_mask, attention_mask], "labels": [labels]},
        fetch_vars={"loss": [loss]},
    )
    context.initialize()
    return context, {"inputs": inputs, **dict(model.named_parameters(prefix="gpt"))}


def _tune(context: Any) -> float:
    """Return the estimated cost of the plan that the tuner leaves in the context."""
    tuner = RuleBasedTuner(context, level="o1")
    tuner.tune()
    return float(tuner._get_sub_program_cost(context)[0])
