"""The backlog, and how loss is told."""

import asyncio
import contextlib
import sys
import time
import warnings

import orbus
import pytest
from rig import COUNTER, PATIENCE, await_that, count_to, numbers

RING = 256


@pytest.fixture
def publisher(bus):
    return bus.advertise("count", COUNTER, depth=RING)


def test_the_whole_ring_is_the_backlog_unless_less_is_asked_for(bus, publisher):
    whole, short = bus.subscribe("count"), bus.subscribe("count", backlog=1, on_loss="ignore")
    count_to(publisher, range(RING))
    assert [sample.number for _, sample in zip(range(RING), whole)] == list(range(RING))
    assert (whole.missed, numbers(short), short.missed) == (0, [RING - 1], RING - 1)


def test_by_default_every_loss_is_in_a_warning_by_the_end(bus, publisher):
    received = []
    with warnings.catch_warnings(record=True) as told, bus.subscribe("count") as subscriber:
        warnings.simplefilter("default")
        for _ in range(50):
            count_to(publisher, range(RING + 10))
            received += numbers(subscriber)
            assert (told[0].category, str(told[0].message)) == (orbus.LossWarning, "missed 10 samples of `count`")
    assert subscriber.missed == 500
    assert received == list(range(10, RING + 10)) * 50
    assert sum(int(str(warning.message).split()[1]) for warning in told) == 500
    assert len(told) < 50


def test_a_loss_that_was_held_back_is_told_while_it_waits(bus, publisher):
    subscriber = bus.subscribe("count")
    with pytest.raises(orbus.LossWarning, match="missed 1 sample of"):
        count_to(publisher, range(RING + 1))
        subscriber.try_recv()
    assert numbers(subscriber) == list(range(1, RING + 1))
    with pytest.raises(orbus.LossWarning, match="missed 2 samples of"):
        count_to(publisher, range(RING + 2))
        while True:
            subscriber.recv(PATIENCE)


@pytest.mark.parametrize("options", [[], ["-Wonce"]])
def test_a_plain_script_shows_equal_losses_each_time_and_at_its_exit(start, options):
    script = """if True:
        import orbus
        bus = orbus.Bus()
        publisher, subscriber = bus.advertise("count", {"number": "u32"}), bus.subscribe("count", backlog=1)
        for _ in range(2):
            publisher.publish_batch([{}] * 4)
            subscriber.recv()
    """
    errors = start(sys.executable, *options, "-c", script).communicate(timeout=PATIENCE)[1]
    assert errors.count("missed 3 samples") == 2


@pytest.mark.parametrize("read", [numbers, lambda subscriber: subscriber.recv_many()["number"].tolist()])
def test_raising_comes_at_the_gap_and_costs_no_sample(bus, publisher, read):
    subscriber = bus.subscribe("count", on_loss="raise")
    count_to(publisher, range(RING + 5))
    with pytest.raises(orbus.Missed, match="^missed 5 samples of `count`$") as loss:
        read(subscriber)
    assert loss.value.count == 5
    assert read(subscriber) == list(range(5, RING + 5))


def test_a_batch_ends_before_a_gap(bus):
    publisher, subscriber = bus.advertise("count", COUNTER, expires=PATIENCE), bus.subscribe("count", on_loss="raise")
    await_that(lambda: bus.now() > 2e6 * PATIENCE)
    publisher.publish_batch([{"number": 1}, {"number": 2, "timestamp": 1}, {"number": 3}])
    assert subscriber.recv_many()["number"].tolist() == [1]
    with pytest.raises(orbus.Missed):
        subscriber.recv_many()
    assert subscriber.recv_many()["number"].tolist() == [3]


def test_the_sample_after_a_gap_expires_like_any_other(bus):
    publisher, subscriber = bus.advertise("count", COUNTER, expires=0.5), bus.subscribe("count", on_loss="raise")
    publisher.publish_batch([{"number": 1, "timestamp": 1}, {"number": 2}])
    with pytest.raises(orbus.Missed):
        subscriber.try_recv()
    time.sleep(0.6)
    with contextlib.suppress(orbus.Missed):
        assert subscriber.try_recv() is None
    assert (subscriber.try_recv(), subscriber.missed) == (None, 2)


def test_a_task_learns_of_a_loss_that_no_sample_follows(bus):
    publisher, subscriber = bus.advertise("count", COUNTER, expires=0.5), bus.subscribe("count", on_loss="raise")

    async def main():
        asyncio.get_running_loop().call_later(0.02, publisher.publish, {"timestamp": 1})
        await asyncio.wait_for(subscriber.recv_async(), PATIENCE)

    with pytest.raises(orbus.Missed):
        asyncio.run(main())


def test_latest_repeats_and_counts_what_it_skips_without_a_warning(bus, publisher):
    subscriber = bus.subscribe("count", on_loss="raise")
    assert subscriber.latest() is None
    count_to(publisher, range(5))
    assert [subscriber.latest().number, subscriber.latest().number, subscriber.try_recv()] == [4, 4, None]
    count_to(publisher, range(RING + 1))
    with pytest.raises(orbus.Missed):
        subscriber.try_recv()
    assert (subscriber.latest().number, subscriber.missed) == (RING, 4 + RING)
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always")
        subscriber.close()
    assert told == []
