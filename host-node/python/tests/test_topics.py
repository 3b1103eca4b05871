"""Finding, defining and following topics."""

import gc
import sys

import orbus
import pytest
from orbus import Array, Enum, Text, Unit, Vector
from rig import COUNTER, count_to, numbers


def test_a_standard_topic_needs_only_its_name(bus):
    subscriber, before = bus.subscribe("sensor_baro"), bus.now()
    bus.advertise("sensor_baro").publish(pressure=1000)
    sample = subscriber.try_recv()
    assert (sample.pressure, sample.temperature) == (1000, 0)
    assert before <= sample.timestamp <= bus.now()


def test_an_unknown_topic_needs_its_fields_even_if_someone_waits_for_it(bus):
    with bus.subscribe("motor"), pytest.raises(orbus.UnknownTopic, match="`motor` is neither on the bus"):
        bus.advertise("motor")


def test_instances_and_addresses_are_separate_and_lend_their_type(bus):
    subscribers = [bus.subscribe("count"), bus.subscribe("count", 1), bus.subscribe("left/count")]
    bus.advertise("count", COUNTER).publish(number=0)
    bus.advertise("count", instance=1).publish(number=1)
    bus.advertise("left/count").publish(number=2)
    bus.advertise("here/count").publish(number=3)
    assert [numbers(subscriber) for subscriber in subscribers] == [[0, 3], [1], [2]]


def test_an_owned_instance_is_not_shared(bus):
    owners = [bus.advertise("count", COUNTER, owned=True), bus.advertise("count", instance=None)]
    assert [owner.instance for owner in owners] == [0, 1]
    with pytest.raises(orbus.Taken, match="instance 1 of `count`"):
        bus.advertise("count", instance=1)


@pytest.mark.parametrize(
    ("retained", "during", "after"), [(None, [], []), ("while_published", [2], []), (True, [2], [2])]
)
def test_a_late_subscriber_gets_what_is_retained(bus, retained, during, after):
    with bus.advertise("count", COUNTER, retained=retained) as publisher:
        count_to(publisher, [1, 2])
        assert numbers(bus.subscribe("count")) == during
    assert numbers(bus.subscribe("count")) == after


def test_no_sample_outlives_its_publisher_unasked(bus):
    bus.advertise("count", COUNTER, retained=True).close()
    bus.advertise("count").publish(number=1)
    assert numbers(bus.subscribe("count")) == []


def test_a_subscriber_follows_a_topic_to_a_new_type_of_the_same_size(bus):
    subscriber = bus.subscribe("count")
    bus.advertise("count", COUNTER).publish(number=1)
    old = subscriber.recv_many()
    bus.advertise("count", {"level": "f32"}).publish(level=0.5)
    assert (old["number"].tolist(), subscriber.recv_many()["level"].tolist()) == ([1], [0.5])


def test_a_sample_that_was_read_ahead_keeps_its_type(bus):
    subscriber = bus.subscribe("count", on_loss="raise")
    with bus.advertise("count", COUNTER, depth=256) as publisher:
        count_to(publisher, range(257))
        with pytest.raises(orbus.Missed):
            subscriber.recv_many()
    bus.advertise("count", {"level": "f64"}).publish(level=0.5)
    subscriber.set_batch_latency(1)
    assert subscriber.recv_many()["number"].tolist() == [1]
    with pytest.raises(orbus.Missed, match="255 samples"):
        subscriber.recv_many()
    assert subscriber.recv_many()["level"].tolist() == [0.5]


def test_an_interval_thins_and_the_publisher_sees_the_demand(bus):
    publisher = bus.advertise("count", COUNTER, queue=256)
    subscriber = bus.subscribe("count", hz=100, batch_latency=0.25)
    assert publisher.state_change(0) == orbus.State(1, 1, 0.01, 0.25, every_sample=False)
    publisher.publish_batch({"timestamp": 1_000_000 + 1000 * number, "number": number} for number in range(96))
    assert (numbers(subscriber), subscriber.missed) == (list(range(0, 96, 10)), 0)

    subscriber.set_interval(2)
    subscriber.set_batch_latency(None)
    assert publisher.state == orbus.State(1, 1, 2, 0, every_sample=False)
    subscriber.set_frequency(None)
    assert subscriber.state.every_sample


def test_a_handle_ends_when_it_is_closed_or_dropped_and_not_with_a_dropped_bus(bus):
    publisher = bus.advertise("count", COUNTER)
    subscriber = orbus.Bus(bus.folder).subscribe("count")
    gc.collect()
    with bus.subscribe("count") as closed:
        assert publisher.state.subscribers == 2
    assert publisher.state.subscribers == 1
    del subscriber
    assert publisher.state.subscribers == 0

    bus.close()
    for call in [closed.try_recv, publisher.publish, bus.topics]:
        with pytest.raises(orbus.Closed):
            call()


def test_a_forked_child_is_told_to_open_the_bus_again(bus, start):
    script = """if True:
        import os, orbus
        publisher = orbus.Bus().advertise("count", {"number": "u32"})
        if os.fork():
            os.wait()
        else:
            try:
                publisher.publish(number=1)
            except orbus.Error as error:
                print(error)
            orbus.Bus().advertise("count").publish(number=2)
    """
    subscriber = bus.subscribe("count")
    assert "forked child" in start(sys.executable, "-c", script).output()
    assert numbers(subscriber) == [2]


def nested(depth):
    return Array(nested(depth - 1), 1) if depth else "u8"


@pytest.mark.parametrize(
    ("fields", "error", "message"),
    [
        ({"a": "float"}, ValueError, "the type of `bad.a` is one of bool, u8"),
        ({"a": {"b": float}}, TypeError, "the type of `bad.a.b` is a name"),
        ({"a": Array(Unit("f32", "V"), 2)}, TypeError, "the type of `bad.a`"),
        ({"a b": "u8"}, ValueError, "not an ASCII identifier"),
        ({"a": Unit("u8", "\x1b[2J")}, ValueError, "not printable"),
        ({"timestamp": "u32"}, ValueError, "time field `timestamp`"),
        ({"timestamp_utc": "time"}, ValueError, "no time of the local clock"),
        ({"a": {}}, ValueError, "from 1 to 256 fields"),
        ({"a": Array("u8", 0)}, ValueError, "its length is from 1"),
        ({"a": Text(65536)}, ValueError, "its capacity is from 1 to 65535"),
        ({"a": Vector("f64", 65535)}, ValueError, "MAX_SAMPLE"),
        ({"a": nested(8)}, ValueError, "MAX_NESTING"),
        ({"a" * 20000: "u8"}, ValueError, "MAX_SCHEMA"),
        ({"a": Enum({"Far": 256})}, ValueError, "Far is 256, which does not fit u8"),
        ({"a": Enum({"Half": 1}, "f32")}, ValueError, "the integer of `bad.a`"),
        (["a"], TypeError, "must be a dict"),
    ],
)
def test_a_wrong_definition_names_its_fault(bus, fields, error, message):
    with pytest.raises(error, match=message):
        bus.advertise("bad", fields)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"topic": "a b"}, ValueError, "is not a topic name"),
        ({"instance": 64}, orbus.Error, "at most 64 instances"),
        ({"hz": -1}, ValueError, "hz must be"),
        ({"hz": float("nan")}, ValueError, "hz must be"),
        ({"interval": 5000}, ValueError, "interval must be from 0 to 4294 seconds"),
        ({"hz": 1, "interval": 1}, ValueError, "not both"),
        ({"backlog": 0}, orbus.Error, "1 to 65536 samples"),
        ({"on_loss": "shrug"}, ValueError, "one of warn, raise, ignore"),
    ],
)
def test_a_wrong_subscription_names_its_fault(bus, arguments, error, message):
    with pytest.raises(error, match=message):
        bus.subscribe(**{"topic": "count"} | arguments)


def test_a_bus_that_must_exist_is_not_made(bus, tmp_path, monkeypatch):
    assert orbus.Bus(existing=True).folder == orbus.Bus(bus.folder, existing=True).folder == bus.folder
    absent = tmp_path / "absent"
    monkeypatch.setenv("ORBUS_BUS", str(absent))
    for name in [absent, None]:
        with pytest.raises(orbus.Error, match="absent"):
            orbus.Bus(name, existing=True)
    assert not absent.exists()
