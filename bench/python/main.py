"""Times publishing and reading from Python, in one thread. Prints a key and samples a second on each line."""

import os
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median
from time import perf_counter_ns

import with_iceoryx2
import with_orbus
from contender import Way

ROUNDS = 50
# The first pass of a turn finds the caches full of the way before it.
PASSES = 8


def race(ways: list[Way]) -> dict[str, float]:
    """Median nanoseconds a sample. The ways take turns, so that a slow spell of the machine hits all alike."""
    times = defaultdict(list)
    for way in ways * ROUNDS:
        for _ in range(PASSES):
            started = perf_counter_ns()
            way.publish()
            published = perf_counter_ns()
            total = way.read()
            ended = perf_counter_ns()
            assert total == way.samples, f"{way.name} has read {total} of {way.samples} samples"
            times[f"publish.{way.name}"].append((published - started) / way.samples)
            times[f"read.{way.name}"].append((ended - published) / way.samples)
    return {key: median(values) for key, values in sorted(times.items())}


def main() -> None:
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    with tempfile.TemporaryDirectory(dir="/dev/shm", prefix="orbus-bench-") as name:
        folder = Path(name)
        try:
            figures = race(with_orbus.ways(folder) + with_iceoryx2.ways(folder))
        finally:
            # iceoryx2's shared memory lies beside the folder, and some of it outlives its node.
            for file in folder.parent.glob(f"{folder.name}_*"):
                file.unlink()
    for key, nanoseconds in figures.items():
        print(f"  {key:<26}{nanoseconds:>10.1f} ns", file=sys.stderr)
        print(f"python.{key}", 1e9 / nanoseconds)


if __name__ == "__main__":
    main()
