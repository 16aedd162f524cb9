"""Bugs in the backward pass and the reduction."""

from typing import Any

import paddle
from paddle.distributed.fleet.meta_optimizers.dygraph_optimizer.hybrid_parallel_optimizer import HybridParallelClipGrad
from paddle.distributed.fleet.meta_optimizers.raw_program_optimizer import RawProgramOptimizer
from paddle.distributed.fleet.meta_parallel import PipelineParallel
from paddle.distributed.fleet.utils import sequence_parallel_utils
from paddlenlp.transformers.gpt import modeling

from accuracy.workloads.faults.planting import fault, force, replace, skip
from accuracy.workloads.modes.dygraph import DygraphTrainer


@fault
def all_reduce_missing() -> None:
    def unsynchronised(stock: Any, model: Any, *args: Any, **kwargs: Any) -> Any:
        with model.no_sync():
            return stock(model, *args, **kwargs)

    replace(paddle.DataParallel, "forward", unsynchronised)


@fault
def all_reduce_misses_one() -> None:
    def without_one(stock: Any, wrapper: Any, model: Any, **options: Any) -> None:
        weight = model.gpt.decoder.layers[1].linear1.weight
        # `no_sync` also leaves the weight out of the first broadcast, which would be a second bug.
        paddle.distributed.broadcast(weight, src=0)
        weight.no_sync = True
        stock(wrapper, model, **options)

    replace(paddle.DataParallel, "__init__", without_one)


@fault
def sum_for_mean() -> None:
    replace(DygraphTrainer, "backward_from", lambda stock, own, loss: stock(own, loss * own.flags.mode.data_shards))


@fault
def sum_for_mean_static() -> None:
    replace(RawProgramOptimizer, "_insert_loss_grad_ops", skip)


@fault
def mean_of_means() -> None:
    means = []

    def noted(stock: Any, *args: Any) -> Any:
        means.append(stock(*args))
        return means[-1]

    def unweighted(stock: Any, trainer: DygraphTrainer, _: Any) -> None:
        stock(trainer, means.pop() * trainer.flags.mode.micro_batch_size / trainer.flags.recipe.global_batch_size)

    replace(DygraphTrainer, "forward", noted)
    replace(DygraphTrainer, "backward_from", unweighted)


@fault
def replicas_counted_twice() -> None:
    def on_every_rank(stock: Any, clip: Any, split: Any, replicated: Any) -> None:
        paddle.distributed.all_reduce(replicated, group=clip._hcg.get_model_parallel_group())
        stock(clip, split, replicated)

    replace(HybridParallelClipGrad, "_global_norm", on_every_rank)


@fault
def sequence_sync_missing() -> None:
    replace(sequence_parallel_utils, "register_sequence_parallel_allreduce_hooks", skip)


@fault
def gradients_not_cleared() -> None:
    replace(paddle.optimizer.AdamW, "clear_grad", skip)


@fault
def recompute_draws_new_masks() -> None:
    force(modeling, "recompute", preserve_rng_state=False)


@fault
def chunk_gradient_lost() -> None:
    def zero_for_one(stock: Any, pipeline: Any, inputs: Any, outputs: Any, upstream: Any, **place: Any) -> Any:
        if (pipeline.stage_id, place["chunk_id"], place["step_id"]) == (0, 0, 3):
            upstream = [gradient * 0 for gradient in upstream]
        return stock(pipeline, inputs, outputs, upstream, **place)

    replace(PipelineParallel, "_backward_step", zero_for_one)


@fault
def norm_backward_incomplete() -> None:
    replace(paddle, "rsqrt", lambda stock, variance: stock(variance).detach())
