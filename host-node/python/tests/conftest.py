"""Every test has a bus of its own, which the processes that it starts join too."""

import os
import subprocess
import tempfile
from pathlib import Path

import orbus
import pytest
from rig import PATIENCE, await_that

PROGRAMS = Path(os.environ["ORBUS_TEST_PROGRAMS"])


@pytest.fixture
def bus(monkeypatch):
    with tempfile.TemporaryDirectory(dir="/dev/shm", prefix="orbus-test-") as folder:
        monkeypatch.setenv("ORBUS_BUS", folder)
        monkeypatch.setenv("ORBUS_NODE", "here")
        with orbus.Bus() as bus:
            yield bus


class Process(subprocess.Popen):
    def output(self):
        """Its standard output, once it has ended well."""
        output, errors = self.communicate(timeout=PATIENCE)
        assert self.returncode == 0, errors
        return output


@pytest.fixture
def start(bus):
    """Starts a program on the test's bus, and kills it at the end. A relative path is one that Cargo has built."""
    processes = []

    def start(program, *arguments):
        command = [PROGRAMS / program, *map(str, arguments)]
        processes.append(Process(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def board(start, tmp_path):
    """Starts a simulated board of this name, and a bridge to it."""

    def board(name="sim"):
        port = tmp_path / name
        start("orbus", "sim", "--pty", port, "--name", name)
        await_that(port.exists)
        start("orbus", "bridge", f"serial:{port}")

    return board
