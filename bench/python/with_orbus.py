"""orbus as a contender."""

from itertools import islice, repeat
from pathlib import Path

import numpy as np
import orbus
from contender import LARGE, LARGE_QUEUE, QUEUE, Way

SMALL = {"x": "f32", "y": "f32", "z": "f32", "temperature": "f32"}
BATCH = 32


def singly(bus: orbus.Bus) -> Way:
    publisher, subscriber = bus.advertise("single", SMALL, queue=QUEUE), bus.subscribe("single", on_loss="raise")

    def publish() -> None:
        for _ in repeat(None, QUEUE):
            publisher.publish(timestamp=1, x=0.0, y=0.0, z=1.0, temperature=20.0)

    def read() -> float:
        total = 0.0
        for sample in islice(subscriber, QUEUE):
            total += sample.z
        return total

    return Way("single.orbus", QUEUE, publish, read)


def in_batches(bus: orbus.Bus) -> Way:
    publisher, subscriber = bus.advertise("batch", SMALL, queue=QUEUE), bus.subscribe("batch", on_loss="raise")
    batch = np.ones(BATCH, publisher.dtype)

    def publish() -> None:
        for _ in repeat(None, QUEUE // BATCH):
            publisher.publish_batch(batch)

    def read() -> float:
        # Work on the array is NumPy's and not the bus's, so this only counts.
        total = 0
        for _ in repeat(None, QUEUE // BATCH):
            total += len(subscriber.recv_many(BATCH))
        return total

    return Way("batch.orbus", QUEUE, publish, read)


def large(bus: orbus.Bus) -> Way:
    publisher = bus.advertise("large", {"data": orbus.Array("u8", LARGE)}, depth=LARGE_QUEUE)
    subscriber, data = bus.subscribe("large", on_loss="raise"), np.ones(LARGE, np.uint8)

    def publish() -> None:
        for _ in repeat(None, LARGE_QUEUE):
            publisher.publish(timestamp=1, data=data)

    def read() -> float:
        return sum(int(sample.data[-1]) for sample in islice(subscriber, LARGE_QUEUE))

    return Way("large.orbus", LARGE_QUEUE, publish, read)


def ways(folder: Path) -> list[Way]:
    bus = orbus.Bus(folder / "orbus")
    return [singly(bus), in_batches(bus), large(bus)]
