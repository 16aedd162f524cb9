"""Let Paddle 3.3 build programs of its legacy IR, which fleet's meta-optimizers and the tuner need.

Some functions are now bound straight to C++ and reject a legacy variable on any device. In static
mode, these append the operator that the function used to append.
"""

from collections.abc import Callable
from typing import Any

import paddle
from paddle.base.layer_helper import LayerHelper

from accuracy.workloads.errors import InputError


def install() -> None:
    if paddle.get_flags("FLAGS_enable_pir_api")["FLAGS_enable_pir_api"]:
        raise InputError("this run needs Paddle's legacy IR; set FLAGS_enable_pir_api=0, as its script does")
    for name, legacy in FUNCTIONS.items():
        module = paddle.nn.functional if name == "gelu" else paddle
        setattr(module, name, _either(getattr(module, name), legacy))
    # A typo in the sharding optimizer.
    paddle.distributed.ReduceOp.Sum = paddle.distributed.ReduceOp.SUM


def _either(stock: Callable[..., Any], legacy: Callable[..., Any]) -> Callable[..., Any]:
    def dispatch(*args: Any, **kwargs: Any) -> Any:
        return (stock if paddle.in_dynamic_mode() else legacy)(*args, **kwargs)

    return dispatch


def _append(operator: str, x: Any, y: Any = None, **attributes: Any) -> Any:
    helper = LayerHelper(operator)
    result = helper.create_variable_for_type_inference(x.dtype)
    inputs = {"X": x} if y is None else {"X": x, "Y": y}
    helper.append_op(type=operator, inputs=inputs, outputs={"Out": result}, attrs=attributes)
    return result


# Each takes only the arguments that it implements, so that any other use fails.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "matmul": lambda x, y, transpose_x=False, transpose_y=False: _append(
        "matmul_v2", x, y, trans_x=transpose_x, trans_y=transpose_y
    ),
    "tril": lambda x: _append("tril_triu", x, diagonal=0, lower=True),
    "sqrt": lambda x: _append("sqrt", x),
    "maximum": lambda x, y: _append("elementwise_max", x, y, axis=-1),
    "sum": lambda x: _append("reduce_sum", x, dim=[0], keep_dim=False, reduce_all=True),
    "any": lambda x: _append("reduce_any", x, dim=[0], keep_dim=False, reduce_all=True),
    "gelu": lambda x, approximate=False: _append("gelu", x, approximate=approximate),
}
