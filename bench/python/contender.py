"""What the benchmark asks of a bus."""

from collections.abc import Callable
from typing import NamedTuple

QUEUE = 1024
LARGE = 64 * 1024
LARGE_QUEUE = 16


class Way(NamedTuple):
    """Fills a queue, and then empties it. `read` returns the sum of one field, which is 1 in each sample."""

    name: str
    samples: int
    publish: Callable[[], None]
    read: Callable[[], float]
