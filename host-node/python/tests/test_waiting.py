"""Blocking calls: timeouts, signals and threads."""

import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import orbus
import pytest
from rig import COUNTER, PATIENCE, await_that, count_to, is_asleep


@pytest.fixture
def blocked(bus):
    """Runs a call in another thread, and returns its future once that thread is asleep."""

    def blocked(call):
        ids = []
        future = pool.submit(lambda: (ids.append(threading.get_native_id()), call())[1])
        await_that(lambda: ids and is_asleep(ids[0]))
        return future

    with ThreadPoolExecutor(8) as pool:
        yield blocked
        bus.close()


def test_a_timeout_says_whether_there_is_a_publisher(bus):
    subscriber = bus.subscribe("count")
    with pytest.raises(TimeoutError, match="no sample within 10ms: `count` has no publisher"):
        subscriber.recv(0.01)
    with pytest.raises(orbus.Timeout, match="no reply of `count` within 10ms: it has no publisher"):
        bus.request("count", "flush", timeout=0.01)
    publisher = bus.advertise("count", COUNTER, accept_requests=True)
    with pytest.raises(orbus.Timeout, match="no sample of `count` within"):
        subscriber.recv_many(timeout=0)
    with pytest.raises(orbus.Timeout, match="may have run"):
        bus.request("count", "flush", timeout=0.01)
    with pytest.raises(orbus.Timeout, match="no request"):
        publisher.next_request(0.01)
    with pytest.raises(ValueError, match="timeout must be 0 or more"):
        subscriber.recv(-1)


def test_a_deadline_ends_a_loop_over_a_silent_topic(bus):
    with pytest.raises(orbus.Deadline, match="`count`: nothing has arrived"):
        list(bus.subscribe("count", deadline=0.01))


@pytest.mark.parametrize(
    "call",
    [
        "list(bus.subscribe('quiet'))",
        "bus.subscribe('quiet').recv_many()",
        "bus.request('quiet', 'info', timeout=None)",
        "bus.advertise('quiet', timeout=None)",
        "bus.advertise('sensor_baro', accept_requests=True).next_request()",
        "asyncio.run(bus.subscribe('quiet').recv_async())",
    ],
)
def test_ctrl_c_ends_a_blocked_call(bus, start, call):
    # A background job starts with SIGINT ignored.
    handle = "signal.signal(signal.SIGINT, signal.default_int_handler)"
    process = start(sys.executable, "-c", f"import asyncio, signal, orbus; {handle}; bus = orbus.Bus(); {call}")
    await_that(lambda: bus.topics() and is_asleep(process.pid))
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=PATIENCE)[1].endswith("KeyboardInterrupt\n")


def test_a_signal_handler_may_close_the_subscriber_that_it_interrupts(bus):
    subscriber = bus.subscribe("count")
    previous = signal.signal(signal.SIGALRM, lambda *_: subscriber.close())
    signal.setitimer(signal.ITIMER_REAL, 0.02)
    assert list(subscriber) == []
    signal.signal(signal.SIGALRM, previous)


def test_a_program_exits_while_a_daemon_thread_waits(start):
    script = """if True:
        import orbus, threading, time
        class Slow:
            def __del__(self, sleep=time.sleep):
                sleep(0.15)
        slow, subscriber = Slow(), orbus.Bus().subscribe("count")
        threading.Thread(target=subscriber.recv, daemon=True).start()
        print("done")
    """
    assert start(sys.executable, "-c", script).output() == "done\n"


def test_a_blocked_thread_holds_up_no_other(bus, blocked):
    subscriber, publisher = bus.subscribe("count"), bus.advertise("count", COUNTER)
    sample = blocked(subscriber.recv)
    assert (subscriber.try_recv(), subscriber.missed) == (None, 0)
    publisher.publish(number=7)
    assert sample.result(PATIENCE).number == 7


def test_closing_ends_the_waits_of_other_threads(bus, blocked):
    subscriber, publisher = bus.subscribe("count"), bus.advertise("count", COUNTER, accept_requests=True)
    loop, *calls = map(blocked, [lambda: list(subscriber), subscriber.recv, publisher.next_request])
    bus.close()
    assert loop.result(PATIENCE) == []
    assert [type(call.exception(PATIENCE)) for call in calls] == [orbus.Closed] * 2


def test_threads_that_share_handles_get_each_sample_once(bus, blocked):
    publisher, subscriber = bus.advertise("count", COUNTER, depth=16384), bus.subscribe("count")
    received = [[], [], []]
    for own in received:
        blocked(lambda own=own: own.extend(sample.number for sample in subscriber))
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda first: count_to(publisher, range(first, 15000, 3)), range(3)))
    await_that(lambda: sum(map(len, received)) == 15000)
    assert sorted(number for own in received for number in own) == list(range(15000))


def test_a_publisher_may_wait_for_its_topics_type(bus, blocked):
    waiting = blocked(lambda: bus.advertise("count", timeout=PATIENCE))
    first = bus.advertise("count", COUNTER)
    assert waiting.result(PATIENCE).dtype == first.dtype


def test_a_publisher_refuses_requests_unless_it_accepts_them(bus):
    publisher = bus.advertise("count", COUNTER)
    with pytest.raises(orbus.Refused, match="does not support it"):
        bus.request("count", "info", timeout=PATIENCE)
    with pytest.raises(orbus.Error, match="without accept_requests"):
        publisher.next_request()


def test_a_publisher_answers_and_refuses_requests(bus, blocked):
    owner = bus.advertise("heater", COUNTER, instance=2, accept_requests=True)

    info = blocked(lambda: bus.device_info("heater", instance=2, timeout=PATIENCE))
    owner.next_request(PATIENCE).reply_info({"name": "coil", "power": 500})
    assert (info.result().name, info.result().power) == ("coil", 500)

    reply = blocked(lambda: bus.request("heater", "self_test", b"hard", instance=2, timeout=PATIENCE))
    request = owner.next_request(PATIENCE)
    assert (request.kind, request.payload) == ("self_test", b"hard")
    with pytest.raises(orbus.Error, match="at most 256 bytes"):
        request.reply(bytes(257))
    request.refuse("failed")
    assert reply.exception(PATIENCE).reason == "failed"

    for kind, payload, message in [("reboot", b"", "one of info, flush"), (1, bytes(257), "at most 256 bytes")]:
        with pytest.raises(ValueError, match=message):
            bus.request("heater", kind, payload)
