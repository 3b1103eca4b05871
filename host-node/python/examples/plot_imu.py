"""Plots the last seconds of an IMU, live. It needs Matplotlib.

orbus sim --pty /tmp/board & orbus bridge serial:/tmp/board &
python plot_imu.py
"""

import argparse
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import orbus
from matplotlib.axes import Axes
from numpy.typing import NDArray

SECONDS_SHOWN = 5
FRAME_TIME = 0.04


class Panel:
    """The three axes of one sensor."""

    def __init__(self, subscriber: orbus.Subscriber, axes: Axes, unit: str) -> None:
        self.subscriber, self.axes = subscriber, axes
        self.lines = {name: axes.plot([], [], label=name)[0] for name in "xyz"}
        self.samples: NDArray[Any] | None = None
        axes.set(xlim=(-SECONDS_SHOWN, 0), ylabel=f"{subscriber.topic} ({unit})")
        axes.legend(loc="upper left")

    def update(self, now: int) -> None:
        while (batch := self.subscriber.try_recv_many()) is not None:
            self.samples = batch if self.samples is None else np.concatenate([self.samples, batch])
        if self.samples is None:
            return
        seconds = (self.samples["timestamp"].astype(np.int64) - now) / 1e6
        shown = seconds > -SECONDS_SHOWN
        self.samples = self.samples[shown]
        for name, line in self.lines.items():
            line.set_data(seconds[shown], self.samples[name])
        self.axes.relim()
        self.axes.autoscale_view(scalex=False)

    def __len__(self) -> int:
        return 0 if self.samples is None else len(self.samples)


def main() -> None:
    parser = argparse.ArgumentParser(description="Plots the last seconds of an IMU, live.")
    parser.add_argument("--hz", type=float, default=200, help="the rate to ask the IMU for")
    parser.add_argument("--save", metavar="FILE", help="save a picture once it holds a second's samples, and exit")
    arguments = parser.parse_args()

    figure, (upper, lower) = plt.subplots(2, sharex=True, layout="constrained")
    lower.set_xlabel("seconds")
    with orbus.Bus() as bus:
        panels = [
            Panel(bus.subscribe(topic, hz=arguments.hz, batch_latency=FRAME_TIME), axes, unit)
            for topic, axes, unit in [("sensor_accel", upper, "m/s²"), ("sensor_gyro", lower, "rad/s")]
        ]
        while plt.fignum_exists(figure.number):
            for panel in panels:
                panel.update(bus.now())
            if arguments.save and all(len(panel) >= arguments.hz for panel in panels):
                figure.savefig(arguments.save)
                return
            plt.pause(FRAME_TIME)


if __name__ == "__main__":
    main()
