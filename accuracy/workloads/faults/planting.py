"""The register of faults, and the ways in which they change a function."""

from collections.abc import Callable
from typing import Any

FAULTS: dict[str, Callable[[], None]] = {}


def fault(plant: Callable[[], None]) -> Callable[[], None]:
    FAULTS[plant.__name__] = plant
    return plant


def replace(owner: Any, name: str, bug: Callable[..., Any]) -> None:
    """`bug` gets the stock function, and then the arguments. A name that is gone is an error."""
    stock = getattr(owner, name)
    setattr(owner, name, lambda *args, **kwargs: bug(stock, *args, **kwargs))


def force(owner: Any, name: str, **forced: Any) -> None:
    """Override some keyword arguments of every call."""
    replace(owner, name, lambda stock, *args, **kwargs: stock(*args, **kwargs | forced))


def skip(*_: Any, **__: Any) -> None:
    """Stands for a call that was forgotten."""
