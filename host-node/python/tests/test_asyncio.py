"""The calls for asyncio."""

import asyncio
import os

import orbus
import pytest
from rig import COUNTER, PATIENCE, RUST_PEER, count_to


def run(coroutine):
    return asyncio.run(asyncio.wait_for(coroutine, PATIENCE))


async def waiting(coroutine):
    """Its task, once that has nothing to do but wait."""
    task = asyncio.ensure_future(coroutine)
    for _ in range(3):
        await asyncio.sleep(0)
    assert not task.done()
    return task


def test_another_process_wakes_a_task(bus, start):
    async def main():
        batch = await waiting(bus.subscribe("everything").recv_many_async())
        start(RUST_PEER, "everything")
        return await batch

    assert run(main())["due"].tolist() == [77]


def test_tasks_share_a_subscriber_until_it_is_closed(bus):
    publisher, subscriber = bus.advertise("count", COUNTER), bus.subscribe("count")
    received = []

    async def read():
        async for sample in subscriber:
            received.append(sample.number)
            if len(received) == 100:
                subscriber.close()

    async def main():
        readers = [await waiting(read()) for _ in range(3)]
        count_to(publisher, range(100))
        await asyncio.gather(*readers)

    run(main())
    assert received == list(range(100))


def test_cancelling_at_any_step_loses_no_sample_and_leaks_no_descriptor(bus):
    publisher, subscriber = bus.advertise("count", COUNTER), bus.subscribe("count")

    async def main():
        descriptors = len(os.listdir("/proc/self/fd"))
        for number in range(36):
            task = asyncio.ensure_future(subscriber.recv_async())
            for _ in range(number // 6):
                await asyncio.sleep(0)
            publisher.publish(number=number)
            for _ in range(number % 6):
                await asyncio.sleep(0)
            task.cancel()
            await asyncio.wait([task])
            assert (subscriber.try_recv() if task.cancelled() else task.result()).number == number
        for _ in range(5):
            with pytest.raises(asyncio.TimeoutError):
                await asyncio.wait_for(subscriber.recv_async(), 0.001)
        assert len(os.listdir("/proc/self/fd")) == descriptors

    run(main())


def test_a_topic_that_is_never_empty_starves_no_task(bus):
    publisher, subscriber = bus.advertise("count", COUNTER), bus.subscribe("count")

    async def main():
        other = asyncio.ensure_future(asyncio.sleep(0))
        for _ in range(10):
            publisher.publish()
            await subscriber.recv_async()
        return other.done()

    assert run(main())


def test_a_deadline_and_a_requests_timeout_wake_a_task(bus):
    with pytest.raises(orbus.Deadline):
        run(bus.subscribe("count", deadline=0.02).recv_async())
    with pytest.raises(orbus.Timeout, match="no publisher"):
        run(bus.request_async("count", "info", timeout=0.02))


def test_one_publisher_waits_for_demand_and_for_requests_at_once(bus):
    owner = bus.advertise("count", COUNTER, accept_requests=True)
    owner.state_change(0)

    async def main():
        state, next_request = await waiting(owner.state_change_async()), await waiting(owner.next_request_async())
        reply = asyncio.ensure_future(bus.request_async("count", 9, b"in", timeout=PATIENCE))
        request = await next_request
        request.reply(b"out")
        with bus.subscribe("count", hz=4):
            return request.kind, request.payload, await reply, (await state).interval

    assert run(main()) == (9, b"in", b"out", 0.25)
