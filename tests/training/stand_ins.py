"""Launched by test_stand_ins.py: each stand-in against its primitive's definition."""

import sys

import numpy as np
import paddle
import paddle.distributed as dist
from paddle.base import core
from paddle.distributed import fleet
from paddle.distributed.fleet.layers.mpu import mp_ops

from accuracy.workloads import device, legacy_ir
from accuracy.workloads.cpu import (
    collectives,
    legacy_program,
    sharding_devices,
    static_groups,
    static_reshard,
    tensor_parallel,
)

RANK = dist.get_rank()


def of(rank):
    """Each rank's own tensor. Whole numbers, so that sums are exact."""
    return np.arange(24, dtype="float32").reshape(4, 6) + 100 * rank


def same(name, actual, expected):
    np.testing.assert_array_equal(np.array(actual), expected, err_msg=name)
    print(f"checked {name}", flush=True)


def joined():
    """A rank that reads the world's address in place of a later group's hangs, so no mode may reuse that key."""
    device.join("cpu", 2)
    store = core.create_or_get_global_tcp_store()
    address = list(store.get(str(RANK)))
    dist.new_group([0, 1])
    same("world_address", list(store.get(str(RANK))), address)


def dygraph():
    device.join("cpu", 4)
    for stand_in in collectives, tensor_parallel, sharding_devices:
        stand_in.install()
    strategy = fleet.DistributedStrategy()
    strategy.hybrid_configs = {"dp_degree": 2, "mp_degree": 2}
    fleet.init(is_collective=True, strategy=strategy)
    groups = fleet.get_hybrid_communicate_group()
    group, across = groups.get_model_parallel_group(), groups.get_data_parallel_group()
    total = sum(map(of, group.ranks))

    tensor = paddle.to_tensor(of(RANK))
    dist.all_reduce(tensor, group=across)
    same("subgroups", tensor, of(RANK % 2) + of(RANK % 2 + 2))

    tensor = paddle.to_tensor(of(RANK))
    group.process_group.all_reduce_on_calc_stream(tensor)
    same("all_reduce", tensor, total)

    tensor, result = paddle.to_tensor(of(RANK)), paddle.zeros([2, 6])
    dist.stream.reduce_scatter(result, tensor, group=group, use_calc_stream=True)
    same("reduce_scatter", np.concatenate([result, tensor]), np.concatenate([np.split(total, 2)[group.rank], of(RANK)]))

    tensor = paddle.to_tensor(of(RANK))
    send, receive = group.process_group.send_on_calc_stream, group.process_group.recv_on_calc_stream
    (receive if group.rank else send)(tensor, 1 - group.rank)
    same("send_recv", tensor, of(group.ranks[0]))

    tensor = paddle.to_tensor(of(0), stop_gradient=False)
    copy = mp_ops._c_identity(tensor, group=group)
    (copy * paddle.to_tensor(of(RANK))).sum().backward()
    same("c_identity", [copy.numpy(), tensor.grad.numpy()], [of(0), total])

    tensor = paddle.to_tensor(of(RANK), stop_gradient=False)
    joined, expected = mp_ops._c_concat(tensor, group=group), np.concatenate(list(map(of, group.ranks)), axis=-1)
    (joined * paddle.to_tensor(expected)).sum().backward()
    same(
        "c_concat", np.concatenate([joined.numpy(), tensor.grad.numpy()], -1), np.concatenate([expected, of(RANK)], -1)
    )

    same("c_split", mp_ops._c_split(paddle.to_tensor(of(0)), group=group), np.split(of(0), 2, axis=-1)[group.rank])

    whole = paddle.zeros([8, 6])
    group.process_group.all_gather_into_tensor_on_calc_stream(whole, paddle.to_tensor(of(RANK)))
    same("all_gather", whole, np.concatenate(list(map(of, group.ranks))))

    tensor = paddle.to_tensor(of(RANK))
    moved = tensor.cuda(0).cpu()
    tensor._clear_data()
    same("device_moves", moved, of(RANK))


def static():
    """A partial product, resharded by rows: a reduce-scatter over a ring that the engine makes."""
    from paddle.distributed.auto_parallel.static.dist_input_spec import DistributedInputSpec

    device.join("cpu", 2)
    static_groups.install()
    static_reshard.install()
    mesh = dist.ProcessMesh([0, 1], dim_names=["x"])

    class Product(paddle.nn.Layer):
        def __init__(self):
            super().__init__()
            weight = self.create_parameter([6, 4], default_initializer=paddle.nn.initializer.Assign(of(1).T))
            self.weight = dist.shard_tensor(weight, mesh, [dist.Shard(0)])

        def forward(self, inputs):
            return dist.reshard(paddle.matmul(inputs, self.weight), mesh, [dist.Shard(0)])

    inputs = dist.shard_tensor(paddle.to_tensor(of(0)), mesh, [dist.Shard(1)])
    # A different factor for each element, so that a rank's sum is right only if it got its own rows.
    factors = np.arange(16, dtype="float32").reshape(4, 4)
    labels = dist.shard_tensor(paddle.to_tensor(factors), mesh, [dist.Shard(0)])
    specs = [[DistributedInputSpec.from_dtensor(tensor, name)] for tensor, name in [(inputs, "x"), (labels, "y")]]
    layer = Product()
    optimizer = paddle.optimizer.SGD(0.0, parameters=layer.parameters())
    model = dist.to_static(layer, None, lambda rows, labels: (rows * labels).sum(), optimizer, input_spec=specs)
    model.train()
    same("static_reduce_scatter", model(inputs, labels), np.split(of(0) @ of(1).T * factors, 2)[RANK].sum())


def legacy():
    from paddle.distributed.fleet.meta_optimizers.common import CollectiveHelper

    dist.init_parallel_env()
    legacy_ir.install()
    legacy_program.install()
    functions = {
        "matmul": lambda x: paddle.matmul(x, x, transpose_y=True),
        "tril": paddle.tril,
        "sqrt": paddle.sqrt,
        "maximum": lambda x: paddle.maximum(x, 20 - x),
        "sum": paddle.sum,
        "gelu": lambda x: paddle.nn.functional.gelu(x * 0.125 - 1, approximate=True),
    }
    expected = {name: function(paddle.to_tensor(of(RANK))).numpy() for name, function in functions.items()}
    paddle.enable_static()
    program = paddle.static.default_main_program()
    block, x = program.global_block(), paddle.static.data("x", [4, 6], "float32")
    results = {name: function(x) for name, function in functions.items()}

    CollectiveHelper._init_communicator(None, program, "here", ["here", "there"], RANK, 0, False)
    copy, results["ring"] = (block.create_var(dtype="float32", shape=[4, 6]) for _ in range(2))
    block.append_op(type="c_identity", inputs={"X": x}, outputs={"Out": copy}, attrs={"ring_id": 0})
    block.append_op(type="c_sync_calc_stream", inputs={"X": copy}, outputs={"Out": copy})
    attributes = {"ring_id": 0, "reduce_type": int(dist.ReduceOp.SUM)}
    block.append_op(type="all_reduce", inputs={"x": copy}, outputs={"out": results["ring"]}, attrs=attributes)
    expected["ring"] = of(0) + of(1)
    legacy_program.adapt(program)
    values = paddle.static.Executor().run(program, {"x": of(RANK)}, list(results.values()))
    for name, value in zip(results, values, strict=True):
        same(name, value, expected[name])


if __name__ == "__main__":
    {"joined": joined, "dygraph": dygraph, "static": static, "legacy": legacy}[sys.argv[1]]()
