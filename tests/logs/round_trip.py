"""Replays PX4 logs, records them again as ULog and as MCAP, and compares every value as Python's readers give it.

usage: round_trip.py ORBUS LOG...
"""

import signal
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from mcap.reader import make_reader
from mcap_ros1.decoder import DecoderFactory
from pyulog.core import ULog

# The values of each field, by topic and instance.
Topics = dict[tuple[str, int], dict[str, Any]]

PATIENCE = 300


def read_ulog(path: Path) -> Topics:
    return {
        (data.name, data.multi_id): {name: values for name, values in data.data.items() if "_padding" not in name}
        for data in ULog(str(path)).data_list
    }


def flatten(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Names the numbers of a ROS message as pyulog does."""
    if isinstance(value, int | float):
        yield name, value
    elif isinstance(value, bytes | list | tuple):
        for index, item in enumerate(value):
            yield from flatten(f"{name}[{index}]", item)
    else:
        for field in value.__slots__:
            yield from flatten(f"{name}.{field}".lstrip("."), getattr(value, field))


def read_mcap(path: Path) -> Topics:
    topics: Topics = defaultdict(lambda: defaultdict(list))
    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        for _, channel, _, message in reader.iter_decoded_messages():
            topic, _, instance = channel.topic.partition("/")
            fields = topics[topic, int(instance or 0)]
            for name, value in flatten("", message):
                fields[name].append(value)
    return topics


def differences(original: Topics, copy: Topics) -> Iterator[str]:
    for key in original.keys() ^ copy.keys():
        yield f"only one file has {key}"
    for key in original.keys() & copy.keys():
        for name in original[key].keys() ^ copy[key].keys():
            yield f"only one file has {name} of {key}"
        for name in original[key].keys() & copy[key].keys():
            expected, found = original[key][name], np.array(copy[key][name])
            if expected.dtype == np.int8:
                # pyulog reads `char` as signed, and ROS as unsigned.
                found = found.astype(np.int8)
            if not np.array_equal(expected, found, equal_nan=True):
                yield f"{name} of {key} differs"


def record_again(orbus: str, log: Path, copy: Path) -> None:
    command = [orbus, "--bus", f"{copy}.bus"]
    record = [*command, "record", "-o", str(copy)]
    with subprocess.Popen(record, stderr=subprocess.PIPE, text=True) as recorder:
        assert recorder.stderr
        try:
            next(line for line in recorder.stderr if line.startswith("recording to"))
            options = ["--lockstep", "--speed=max", "--keep-timestamps", "--wait=1"]
            replay = [*command, "replay", str(log), *options]
            subprocess.run(replay, check=True, timeout=PATIENCE)
        finally:
            recorder.send_signal(signal.SIGINT)
        print(recorder.stderr.read(), end="", file=sys.stderr)
    if recorder.returncode != 0:
        sys.exit(f"recording {copy.name} failed")


def check(orbus: str, log: Path) -> list[str]:
    original = read_ulog(log)
    faults = [] if original else [f"{log.name} has no topics"]
    with tempfile.TemporaryDirectory() as folder:
        ulog, mcap = Path(folder, "copy.ulg"), Path(folder, "copy.mcap")
        # The MCAP file is also the source of a third copy, which checks its reader.
        steps = [
            (log, ulog, read_ulog),
            (ulog, mcap, read_mcap),
            (mcap, Path(folder, "last.ulg"), read_ulog),
        ]
        for source, copy, read in steps:
            record_again(orbus, source, copy)
            found = differences(original, read(copy))
            faults += [f"{log.name} as {copy.name}: {fault}" for fault in found]
    print(f"{log.name}: {len(original)} instances, {len(faults)} differences")
    return faults


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    faults = [fault for log in sys.argv[2:] for fault in check(sys.argv[1], Path(log))]
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
