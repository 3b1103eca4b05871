"""One publish/subscribe bus for every core of a device.

for sample in orbus.Bus().subscribe("sensor_accel", hz=200):
    print(sample.z)
"""

from ._orbus import Bus, Publisher, Request, Sample, Subscriber
from ._records import State, Topic
from .errors import Closed, Deadline, Error, LossWarning, Mismatch, Missed, Refused, Taken, Timeout, UnknownTopic
from .fields import Array, Enum, Fields, Text, Unit, Vector

__all__ = [
    "Array",
    "Bus",
    "Closed",
    "Deadline",
    "Enum",
    "Error",
    "Fields",
    "LossWarning",
    "Mismatch",
    "Missed",
    "Publisher",
    "Refused",
    "Request",
    "Sample",
    "State",
    "Subscriber",
    "Taken",
    "Text",
    "Timeout",
    "Topic",
    "Unit",
    "UnknownTopic",
    "Vector",
]
