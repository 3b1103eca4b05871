"""Forked children, and samples that go to other processes."""

import copy
import multiprocessing
import pickle
import sys

import pytest
from orbus import Array, Enum, Sample, Text, Unit, Vector
from rig import PATIENCE

FORK = """if True:
    import asyncio, os, signal, sys, threading, time, orbus
    bus = orbus.Bus()
    publisher, subscriber = bus.advertise("count", {"number": "u32"}), bus.subscribe("count")
    # The child finds the subscriber locked.
    waiting = threading.Thread(target=lambda: print(subscriber.recv().number))
    waiting.start()
    time.sleep(0.02)
    if os.fork() == 0:
        signal.alarm(20)
        for call in sys.argv[1:]:
            try:
                eval(call)
            except orbus.Error as error:
                print(error, flush=True)
        subscriber.close()
        bus.close()
        orbus.Bus().advertise("count").publish(number=7)
        os._exit(0)
    assert os.wait()[1] == 0
    waiting.join()
    assert publisher.state.subscribers == 1
"""


def test_a_forked_child_is_refused_its_parents_handles_and_opens_its_own(start):
    calls = [f"subscriber.{call}" for call in ["try_recv()", "recv_many()", "latest()", "set_frequency(1)"]]
    calls += ["list(subscriber)", "asyncio.run(subscriber.recv_async())", "publisher.publish()"]
    calls += ["publisher.state_change()", "bus.topics()", "bus.subscribe('count')"]
    refusal = "a forked child cannot use its parent's bus or handles (open it again)"
    assert start(sys.executable, "-c", FORK, *calls).output().splitlines() == [refusal] * len(calls) + ["7"]


def test_a_forked_child_does_not_tell_its_parents_losses(start):
    script = """if True:
        import os, orbus
        bus = orbus.Bus()
        publisher, subscriber = bus.advertise("count", {"number": "u32"}), bus.subscribe("count", backlog=1)
        for count in [2, 4]:
            publisher.publish_batch([{}] * count)
            subscriber.recv()
        if os.fork():
            os.wait()
    """
    assert start(sys.executable, "-c", script).communicate(timeout=PATIENCE)[1].count("missed 3 samples") == 1


@pytest.fixture
def sample(bus):
    point = {"x": Unit("f32", "m"), "mode": Enum({"Idle": 3, "Run": 4})}
    subscriber = bus.subscribe("route")
    publisher = bus.advertise("route", {"name": Text(4), "pair": Array("u8", 2), "points": Vector(point, 2)})
    publisher.publish(name="home", pair=b"ab", points=[{"x": 1.5, "mode": "Run"}])
    return subscriber.try_recv()


def test_a_sample_and_its_parts_go_to_another_process_and_back(sample):
    sent = [sample, sample.points[0], sample.points[0].mode, sample._asdict()]
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        _, point, mode, _ = back = pool.apply_async(copy.deepcopy, [sent]).get(PATIENCE)
    assert back == sent
    assert (point._fields, point._units, point.mode.name, mode.name) == (("x", "mode"), {"x": "m"}, "Run", "Run")


def test_a_devices_description_can_be_pickled(bus, board):
    board()
    info = bus.device_info("sensor_accel", timeout=PATIENCE)
    assert pickle.loads(pickle.dumps(info)) == info


def test_a_damaged_pickle_is_an_error(sample):
    schema, index, data = sample.__reduce__()[1]
    for damaged in [(schema[:-1], index, data), (schema, index + 1, data), (schema, 0, data[:8]), (schema, index, b"")]:
        with pytest.raises(ValueError, match="no pickled sample"):
            Sample._restore(*damaged)
