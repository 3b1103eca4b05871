"""Python beside programs in other languages."""

import enum
import json
import sys

import numpy as np
import orbus
import pytest
from orbus import Array, Enum, Text, Unit, Vector
from rig import PACKAGE, PATIENCE, RUST_PEER, await_that

# Each takes SPEAKER PARTIES COUNT.
CHATTERS = [(sys.executable, PACKAGE / "tests/chat.py"), (RUST_PEER, "chat"), ("chat-in-c",)]


class Gear(enum.IntEnum):
    Reverse = -1
    Low = 1
    High = 300


POINT = {"x": "f32", "y": "f32", "label": Text(4)}
EVERYTHING = {name: name for name in ["f64", "i64", "i32", "i16", "i8", "u64", "u32", "u16", "u8"]} | {
    "f32": Unit("f32", "V"),
    "yes": "bool",
    "due": "time",
    "gear": Enum(Gear, "i16"),
    "gears": Array(Enum({"High": 300, "Low": 1, "Reverse": -1}, "i16"), 2),
    "matrix": Array(Array("i16", 3), 2),
    "text": Text(8),
    "chars": Array("char", 4),
    "history": Vector("u16", 4),
    "origin": POINT,
    "path": Vector(POINT, 3),
}
VALUES = {
    "yes": True,
    **{f"u{bits}": 2**bits - 1 for bits in [8, 16, 32, 64]},
    **{f"i{bits}": -(2 ** (bits - 1)) for bits in [8, 16, 32, 64]},
    "f32": 1.5,
    "f64": 0.1,
    "due": 77,
    "gear": Gear.Reverse,
    "gears": [Gear.High, Gear.Low],
    "matrix": [[1, 2, 3], [-4, -5, -6]],
    "text": "Grüße",
    "chars": "ab",
    "history": [7, 8],
    "origin": {"x": 1.0, "y": 2.0, "label": "home"},
    "path": [{"x": 3.0, "y": 4.0, "label": "a"}, {"x": 5.0, "y": 6.0, "label": ""}],
}


def test_every_language_hears_every_other_on_one_topic(start):
    parties = [start(*command, speaker, len(CHATTERS), 300) for speaker, command in enumerate(CHATTERS)]
    for party in parties:
        assert party.output().splitlines() == [f"{speaker} 300" for speaker in range(len(CHATTERS))]


def test_a_type_from_rust_is_read_and_answered_without_a_definition(bus, start):
    subscriber = bus.subscribe("everything")
    rust = start(RUST_PEER, "everything")
    sample = subscriber.recv(PATIENCE)
    assert sample._asdict() == {"timestamp": 1} | VALUES
    assert sample._fields == ("timestamp", *VALUES)
    assert sample._units == {"f32": "V"}
    assert (sample.gear.name, sample.path[1].y, sample["origin"].label) == ("Reverse", 6.0, "home")
    assert (sample.matrix.dtype, sample.matrix.shape) == (np.int16, (2, 3))

    with bus.advertise("everything") as publisher:
        publisher.publish(sample, timestamp=2)
        assert rust.output() == "the same\n"


def test_a_definition_in_python_is_the_type_that_rust_derives(bus, start):
    publisher, subscriber = bus.advertise("everything", EVERYTHING), bus.subscribe("everything")
    rust = start(RUST_PEER, "everything")
    assert subscriber.recv(PATIENCE)._asdict() == {"timestamp": 1} | VALUES
    publisher.publish(**VALUES)
    assert rust.output() == "the same\n"


def test_a_batch_holds_every_kind_of_field_and_can_be_published_again(bus, start):
    subscriber = bus.subscribe("everything")
    rust = start(RUST_PEER, "everything")
    batch = subscriber.recv_many(timeout=PATIENCE)
    assert [batch[name][0] for name in ["yes", "u64", "i8", "f64", "gear"]] == [True, 2**64 - 1, -128, 0.1, -1]
    assert batch["matrix"].tolist() == [VALUES["matrix"]]
    assert (batch["chars"][0], batch["text"][0].item()) == (b"ab", (7, "Grüße".encode()))
    assert batch["path"]["length"][0] == 2
    assert batch["path"]["items"]["x"].tolist() == [[3, 5, 0]]

    batch["timestamp"] = 2
    with bus.advertise("everything") as publisher:
        publisher.publish_batch(batch)
        assert rust.output() == "the same\n"


def test_a_definition_that_differs_from_rusts_is_refused_by_field(bus, start):
    start(RUST_PEER, "everything")
    bus.subscribe("everything").recv(PATIENCE)
    with pytest.raises(orbus.Mismatch, match="field `origin.label` has another type or length"):
        bus.advertise("everything", EVERYTHING | {"origin": POINT | {"label": Text(5)}})


def test_the_tools_read_a_topic_that_python_defines(bus, start):
    publisher = bus.advertise("everything", EVERYTHING)
    listener = start("orbus", "listen", "everything", "-n", 1, "--json")
    await_that(lambda: publisher.state.subscribers)
    publisher.publish(VALUES, timestamp=5)
    assert json.loads(listener.output())["data"] == VALUES | {
        "timestamp": 5,
        "gear": "Reverse",
        "gears": ["High", "Low"],
    }
