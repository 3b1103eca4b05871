"""A simulated board's IMU, through the bridge."""

import re
import struct
import sys

import matplotlib.colors
import matplotlib.image
import numpy as np
import orbus
import pytest
from rig import PACKAGE, PATIENCE


def read(subscriber, count):
    batches = []
    while (left := count - sum(map(len, batches))) > 0:
        batches.append(subscriber.recv_many(left, PATIENCE))
    return np.concatenate(batches)


def test_a_subscriber_that_came_first_gets_gravity_at_its_rate(bus, board):
    accel = bus.subscribe("sensor_accel", hz=200, batch_latency=0.02)
    started = bus.now()
    board()
    assert accel.recv(PATIENCE)._units["z"] == "m/s²"
    samples = read(accel, 100)
    assert np.linalg.norm([samples[axis] for axis in "xyz"], axis=0) == pytest.approx(9.81, abs=1)
    assert np.median(np.diff(samples["timestamp"])) == pytest.approx(5000, rel=0.05)
    assert started < samples["timestamp"][0] < bus.now()


def test_a_board_is_addressed_by_name_and_answers_requests(bus, board):
    board("left")
    assert bus.subscribe("left/sensor_gyro", hz=100).recv(PATIENCE).temperature > 0
    assert "42688" in bus.device_info("left/sensor_accel", timeout=PATIENCE).name
    reply = bus.request("sensor_accel", 0, struct.pack("<f", 39), timeout=PATIENCE)
    assert struct.unpack("<f", reply) == pytest.approx([4 * 9.80665])
    with pytest.raises(orbus.Refused, match="sensor_accel.*argument is not valid") as refusal:
        bus.request("sensor_accel", "set_calibration", b"short", timeout=PATIENCE)
    assert refusal.value.reason == "invalid"
    assert ("sensor_accel", 0, "left") in [topic[:3] for topic in bus.topics()]


def test_the_example_plots_three_curves_for_each_sensor(board, start, tmp_path, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    board()
    start(sys.executable, PACKAGE / "examples/plot_imu.py", "--save", tmp_path / "imu.png").output()
    picture = matplotlib.image.imread(tmp_path / "imu.png")[..., :3]
    # The legends are on the left.
    for panel in np.array_split(picture[:, picture.shape[1] // 3 :], 2):
        for colour in ["C0", "C1", "C2"]:
            assert np.isclose(panel, matplotlib.colors.to_rgb(colour), atol=0.02).all(axis=2).sum() > 30


def test_the_manuals_examples_run(board, start):
    examples = re.findall(r"```python\n(.*?)```", (PACKAGE / "../../docs/python.md").read_text(), re.DOTALL)
    board()
    output = start(sys.executable, "-c", "\n".join(examples)).output()
    assert re.search(r"m/s², measured .*\nICM-42688-P\nSample\(timestamp=\d+, x=", output, re.DOTALL)
