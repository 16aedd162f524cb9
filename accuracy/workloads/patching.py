"""Tools for the stand-ins and corrections, which reach into Paddle's internals."""

import inspect
from typing import Any

import paddle


def expect_in_source(target: Any, *fragments: str) -> None:
    """Stop on a Paddle that has changed what a patch relies on: a patch that misses could go unnoticed."""
    source = inspect.getsource(target)
    for fragment in fragments:
        if fragment not in source:
            raise RuntimeError(
                f"{target.__name__} of Paddle {paddle.__version__} no longer contains {fragment!r}. "
                f"Adapt {inspect.stack()[1].filename} to this version."
            )


class Overlay:
    """A module with some attributes replaced. Set as a global of one Paddle module, it changes only that."""

    def __init__(self, base: Any, **replaced: Any) -> None:
        self._base = base
        vars(self).update(replaced)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._base, name)
