"""What the tests share beside their fixtures."""

import time
from pathlib import Path

PATIENCE = 30
PACKAGE = Path(__file__).parent.parent
RUST_PEER = "examples/python_peer"
COUNTER = {"number": "u32"}


def await_that(condition):
    end = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < end, "the condition has not come true"
        time.sleep(0.005)


def is_asleep(thread_id):
    """Whether a thread or a process's first thread is blocked in the kernel."""
    return Path(f"/proc/{thread_id}/stat").read_text().rpartition(")")[2].split()[0] == "S"


def count_to(publisher, numbers):
    for number in numbers:
        publisher.publish(number=number)


def numbers(subscriber):
    """Those of all samples that are waiting."""
    return [sample.number for sample in iter(subscriber.try_recv, None)]
