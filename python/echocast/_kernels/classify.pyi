from typing import Any

from .._checks import Array
from .features import Block

def pool(
    forwards: list[Block], backwards: list[Block], rows: Array, spans: Any, threads: int, /
) -> Array: ...
