"""Runs a future of the bus on asyncio's loop."""

import asyncio

from ._orbus import Wait


async def complete(wait: Wait) -> object:
    # A topic that always has a sample waiting must not starve other tasks.
    await asyncio.sleep(0)
    try:
        if (descriptor := wait.poll()) is not None:
            loop, readable = asyncio.get_running_loop(), asyncio.Event()
            loop.add_reader(descriptor, readable.set)
            try:
                await readable.wait()
                while wait.poll() is not None:
                    readable.clear()
                    await readable.wait()
            finally:
                loop.remove_reader(descriptor)
    finally:
        result = wait.finish()
    return result
