"""iceoryx2's own Python package as a contender, with its `Ipc` service sized to the measurement."""

import ctypes
from itertools import repeat
from pathlib import Path
from typing import Any

import iceoryx2 as iox2  # type: ignore[import-not-found]
from contender import LARGE, LARGE_QUEUE, QUEUE, Way


class Small(ctypes.Structure):
    _fields_ = [("timestamp", ctypes.c_uint64)] + [(name, ctypes.c_float) for name in ["x", "y", "z", "temperature"]]


class Large(ctypes.Structure):
    _fields_ = [("timestamp", ctypes.c_uint64), ("data", ctypes.c_uint8 * LARGE)]


def ports(node: Any, message: type, queue: int) -> tuple[Any, Any]:
    builder = node.service_builder(iox2.ServiceName.new(message.__name__)).publish_subscribe(message)
    service = builder.max_publishers(1).max_subscribers(1).history_size(0).subscriber_max_buffer_size(queue).create()
    return service.publisher_builder().create(), service.subscriber_builder().create()


def singly(node: Any) -> Way:
    publisher, subscriber = ports(node, Small, QUEUE)

    def publish() -> None:
        for _ in repeat(None, QUEUE):
            publisher.send_copy(Small(1, 0.0, 0.0, 1.0, 20.0))

    def read() -> float:
        total = 0.0
        for _ in repeat(None, QUEUE):
            total += subscriber.receive().payload().contents.z
        return total

    return Way("single.iceoryx2", QUEUE, publish, read)


def large(node: Any) -> Way:
    publisher, subscriber = ports(node, Large, LARGE_QUEUE)
    sample = Large(1, (ctypes.c_uint8 * LARGE)(*[1] * LARGE))

    def publish() -> None:
        for _ in repeat(None, LARGE_QUEUE):
            publisher.send_copy(sample)

    def read() -> float:
        return sum(int(subscriber.receive().payload().contents.data[-1]) for _ in repeat(None, LARGE_QUEUE))

    return Way("large.iceoryx2", LARGE_QUEUE, publish, read)


def ways(folder: Path) -> list[Way]:
    iox2.set_log_level(iox2.LogLevel.Error)
    config = iox2.config.default()
    config.global_cfg.root_path = iox2.Path.new(str(folder))
    config.global_cfg.prefix = iox2.FileName.new(f"{folder.name}_")
    builder = iox2.NodeBuilder.new().config(config).signal_handling_mode(iox2.SignalHandlingMode.Disabled)
    node = builder.create(iox2.ServiceType.Ipc)
    return [singly(node), large(node)]
