"""Values on their way into samples and out of them."""

import collections
import dataclasses
import math

import numpy as np
import pytest
from orbus import Array, Enum, Text, Vector
from rig import COUNTER, numbers

FIELDS = {
    "small": "u8",
    "signed": "i64",
    "level": "f32",
    "on": "bool",
    "mode": Enum({"Idle": 3, "Run": 4}),
    "name": Text(4),
    "code": Array("char", 2),
    "pair": Array("u8", 2),
    "points": Vector({"x": "i8"}, 2),
}


@pytest.fixture
def echo(bus):
    """Publishes a sample with FIELDS, and gives it as it is received."""
    publisher, subscriber = bus.advertise("all", FIELDS), bus.subscribe("all")

    def echo(*sample, **fields):
        publisher.publish(*sample, **fields)
        return subscriber.try_recv()

    yield echo
    assert subscriber.try_recv() is None


@pytest.mark.parametrize(
    ("fields", "error", "message"),
    [
        ({"small": 256}, ValueError, "`all.small` holds 0 to 255, not 256"),
        ({"small": -1}, ValueError, "holds 0 to 255, not -1"),
        ({"small": 1.5}, TypeError, "`all.small` takes an integer, not float"),
        ({"signed": 2**63}, ValueError, "`all.signed` holds -9223372036854775808 to"),
        ({"signed": 10**40}, ValueError, "`all.signed` cannot hold so large a number"),
        ({"timestamp": -1}, ValueError, "`all.timestamp` holds 0 to"),
        ({"level": 1e39}, ValueError, "`all.level` is an f32, which cannot hold 1e39"),
        ({"level": "1"}, TypeError, "takes a number, not str"),
        ({"on": 2}, ValueError, "holds 0 to 1"),
        ({"on": "no"}, TypeError, "takes a bool"),
        ({"mode": 0}, ValueError, r"is one of Idle \(3\), Run \(4\), not 0"),
        ({"mode": "Walk"}, ValueError, "not 'Walk'"),
        ({"name": "größ"}, ValueError, "`all.name` holds 4 bytes of UTF-8, not 6"),
        ({"name": 1}, TypeError, "takes a str"),
        ({"code": "\0a"}, ValueError, "cannot hold a zero"),
        ({"pair": [1]}, ValueError, "`all.pair` holds 2 items, not 1"),
        ({"pair": b"abc"}, ValueError, "holds 2 items, not 3"),
        ({"pair": np.array([1, 300])}, ValueError, r"`all.pair\[1\]` holds 0 to 255"),
        ({"pair": np.array([1.0, 2.5])}, TypeError, "takes an integer"),
        ({"pair": {1, 2}}, TypeError, "takes a sequence, not set"),
        ({"points": [{}] * 3}, ValueError, "holds at most 2 items, not 3"),
        ({"points": [{}, {"x": 128}]}, ValueError, r"`all.points\[1\].x` holds -128 to 127"),
        ({"points": [5]}, TypeError, "takes a dict, a dataclass or a sample, not int"),
        ({"smal": 1}, TypeError, "`all` has no field 'smal'; it has timestamp, small, signed"),
    ],
)
def test_a_value_that_does_not_fit_is_an_error_and_is_not_published(echo, fields, error, message):
    with pytest.raises(error, match=message):
        echo(**fields)


def test_fields_that_are_left_out_are_blank(echo):
    echo(small=1, name="old", points=[{"x": 1}])
    sample = echo()
    assert (sample.small, sample.name, sample.points, sample.mode.name) == (0, "", [], "Idle")


def test_numpys_values_and_those_that_are_no_numbers_pass(echo):
    sample = echo(small=np.int64(7), on=np.True_, level=-math.inf, mode="Run", pair=np.arange(4, dtype="u1")[::2])
    assert (sample.small, sample.on, sample.level, sample.mode) == (7, True, -math.inf, 4)
    assert sample.pair.tolist() == [0, 2]
    assert math.isnan(echo(level=math.nan).level)


def test_keywords_replace_the_fields_of_any_kind_of_record(echo):
    dataclass = dataclasses.make_dataclass("Record", ["small", "name"])
    for record in [dataclass, collections.namedtuple("Record", "small name"), dict, echo]:
        sample = echo(record(small=5, name="long"), name="a")
        assert (sample.small, sample.name) == (5, "a")


def test_a_sample_is_a_value_that_cannot_be_changed(echo):
    sample = echo(timestamp=1, pair=b"ab")
    assert sample == echo(sample) != echo(sample, small=1)
    assert repr(sample).startswith("Sample(timestamp=1, small=0, ")
    assert "small" in dir(sample)
    with pytest.raises(AttributeError, match="no field 'smal'; it has timestamp, small"):
        _ = sample.smal
    with pytest.raises(AttributeError):
        sample.small = 1
    pair = sample.pair
    del sample
    echo(pair=b"cd")
    with pytest.raises(ValueError, match="WRITEABLE"):
        pair.flags.writeable = True
    assert bytes(pair) == b"ab"


@pytest.mark.parametrize("name", ["mro", "__class__", "_ignore_"])
def test_a_variant_with_a_name_that_python_reserves_is_a_number(bus, name):
    subscriber = bus.subscribe("odd")
    bus.advertise("odd", {"mode": Enum({name: 2**64 - 1}, "u64")}).publish(mode=name)
    assert subscriber.try_recv().mode == 2**64 - 1


def test_the_largest_sample_crosses_whole(bus):
    pixels = np.random.default_rng(1).integers(0, 256, 256 * 1024 - 8, dtype=np.uint8)
    subscriber = bus.subscribe("image")
    bus.advertise("image", {"pixels": Array("u8", len(pixels))}).publish_batch([{"pixels": pixels}] * 2)
    assert np.array_equal(subscriber.try_recv().pixels, pixels)
    assert np.array_equal(subscriber.try_recv_many()["pixels"], [pixels])


def test_batches_keep_order_and_limit(bus):
    publisher, subscriber = bus.advertise("count", COUNTER), bus.subscribe("count")
    samples = np.zeros(200, publisher.dtype)
    samples["number"] = range(200)
    publisher.publish_batch(samples[::2])
    publisher.publish_batch([])
    first, second = subscriber.recv_many(32), subscriber.recv_many()
    assert (first["number"].tolist(), second["number"].tolist()) == (list(range(0, 64, 2)), list(range(64, 200, 2)))
    assert first["timestamp"].all()
    assert subscriber.try_recv_many() is None
    with pytest.raises(ValueError, match="at least 1"):
        subscriber.recv_many(0)


def test_a_batch_of_another_dtype_is_checked_and_goes_whole_or_not_at_all(bus):
    publisher, subscriber = bus.advertise("count", COUNTER), bus.subscribe("count")
    with pytest.raises(ValueError, match=r"`count\[1\].number` holds 0 to"):
        publisher.publish_batch(np.array([(1,), (-1,)], [("number", "i8")]))
    publisher.publish_batch(np.array([(2,), (3,)], [("number", "i8")]))
    assert numbers(subscriber) == [2, 3]


@pytest.mark.parametrize(("field", "value"), [("mode", 9), ("name", (5, b"")), ("name", (1, b"\xff"))])
def test_a_batch_that_rust_would_not_take_is_refused(bus, field, value):
    publisher = bus.advertise("all", FIELDS)
    samples = np.zeros(2, publisher.dtype)
    samples["mode"] = 3
    samples[field][1] = value
    with pytest.raises(ValueError, match=r"`all\[1\]` has a length beyond"):
        publisher.publish_batch(samples)


@pytest.mark.parametrize(
    "again",
    [
        lambda publisher, batch: publisher.publish(batch[0]),
        lambda publisher, batch: publisher.publish(**{name: batch[0][name] for name in batch.dtype.names}),
        lambda publisher, batch: publisher.publish_batch(np.concatenate([batch, batch])[:1]),
        lambda publisher, batch: publisher.publish_batch(batch.astype(batch.dtype.newbyteorder(">"))),
        lambda publisher, batch: publisher.publish_batch(batch[list(reversed(batch.dtype.names))]),
    ],
)
def test_a_batch_can_be_published_again_after_numpy_has_rearranged_it(bus, again):
    publisher, subscriber = bus.advertise("all", FIELDS), bus.subscribe("all")
    publisher.publish(small=1, signed=-2, level=3, name="four", code="ab", pair=[5, 6], points=[{"x": 7}])
    batch = subscriber.recv_many()
    again(publisher, batch)
    assert subscriber.try_recv_many().tobytes() == batch.tobytes()


def test_a_batch_can_be_saved_once_it_is_concatenated(bus, tmp_path):
    subscriber = bus.subscribe("sensor_accel")
    bus.advertise("sensor_accel").publish(timestamp=1, x=2, y=3, z=4, temperature=5)
    np.save(tmp_path / "accel.npy", np.concatenate([subscriber.recv_many()]))
    assert np.load(tmp_path / "accel.npy").tolist() == [(1, 2, 3, 4, 5)]


def test_an_array_is_matched_by_its_names_and_values_and_not_by_its_bytes(bus):
    publisher = bus.advertise("pair", {"a": "u16", "b": "u16"})
    subscriber = bus.subscribe("pair")
    for order in "<>":
        publisher.publish_batch(np.array([(1, 2, 3)], [("timestamp", "u8"), ("b", f"{order}u2"), ("a", f"{order}u2")]))
        assert subscriber.try_recv()._asdict() == {"timestamp": 1, "a": 3, "b": 2}
    with pytest.raises(TypeError, match="has no field 'c'"):
        publisher.publish_batch(np.zeros(1, [("timestamp", "u8"), ("a", "u2"), ("c", "u2")]))

    subscriber, grid = bus.subscribe("grid"), np.arange(6, dtype=">u2").reshape(3, 2).T
    bus.advertise("grid", {"cells": Array(Array("u16", 3), 2)}).publish(cells=grid)
    assert subscriber.try_recv().cells.tolist() == grid.tolist()


def test_a_large_sample_shares_nothing_with_those_before_it(bus):
    publisher = bus.advertise("image", {"pixels": Array("u8", 8192), "tail": Vector("u8", 8192), "number": "u32"})
    subscriber, ones = bus.subscribe("image"), np.ones(8192, "u1")
    publisher.publish(pixels=ones * 2)
    kept = subscriber.try_recv().pixels
    for sample, fields in [(None, {}), ({}, {}), (None, {"tail": []}), ({"timestamp": 0}, {"number": 0})]:
        publisher.publish(timestamp=1, pixels=ones, tail=ones, number=1)
        assert subscriber.try_recv().pixels.all()
        publisher.publish(sample, **fields)
        batch = subscriber.try_recv_many()
        assert batch["timestamp"][0] > 1
        assert not any(batch.tobytes()[8:])
    assert (kept == 2).all()


def test_packed_numbers_are_not_taken_for_a_list_of_bytes(bus):
    publisher = bus.advertise("scan", {"ranges": Vector("f32", 16)})
    with pytest.raises(TypeError, match="`scan.ranges` takes a sequence of its items, not bytes"):
        publisher.publish(ranges=np.ones(2, "f4").tobytes())
