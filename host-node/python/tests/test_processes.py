"""Forked children, and samples that go to other processes."""

import sys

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
