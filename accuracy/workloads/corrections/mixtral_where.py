"""Let PaddleNLP's Mixtral and Jamba run on Paddle 3.1.1 and later.

There `where(condition)` gives flat indices. Both need them as columns, so that each token's routing
weight multiplies that token's row.
"""

from typing import Any

import paddle
from paddlenlp.transformers.jamba import modeling as jamba
from paddlenlp.transformers.mixtral import modeling as mixtral

from accuracy.workloads.patching import Overlay, expect_in_source

EFFECT = "`where` gives Mixtral and Jamba their indices as columns"


def install() -> None:
    expect_in_source(mixtral.MixtralSparseMoeBlock, "paddle.where(")
    expect_in_source(jamba.JambaSparseMoeBlock, "paddle.where(")

    def where_in_columns(condition: Any, *choices: Any) -> Any:
        if choices:
            return paddle.where(condition, *choices)
        return [indices.reshape([-1, 1]) for indices in paddle.where(condition)]

    for modeling in mixtral, jamba:
        modeling.paddle = Overlay(modeling.paddle, where=where_in_columns)
