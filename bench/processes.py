"""Measuring one command, and keeping a daemon up meanwhile."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

Command = Sequence[str | Path]
Process = subprocess.Popen[bytes]

POLL_INTERVAL_S = 0.005
START_DEADLINE_S = 300


class Ending(NamedTuple):
    cost: float
    status: int
    output: str


def seconds(process: Process, started: float) -> float:
    process.wait()
    return time.perf_counter() - started


def cpu_seconds(process: Process, _started: float) -> float:
    """Of the process and of those that it waited for, in user space and in the kernel."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return float(usage.ru_utime + usage.ru_stime)


def proc_field(pid: int, file: str, key: str) -> int:
    """Zero when the field is absent, as the memory of a process is once it has ended."""
    match = re.search(rf"^{key}:\s*(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.MULTILINE)
    return int(match[1]) if match else 0


def record_peaks(pid: int, peaks_kib: dict[int, int], key: str = "VmHWM") -> None:
    """Notes the high-water mark of the memory of a process and of each of its descendants."""
    with suppress(FileNotFoundError, ProcessLookupError):
        peaks_kib[pid] = max(peaks_kib.get(pid, 0), proc_field(pid, "status", key))
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                record_peaks(int(child), peaks_kib, key)


def peak_mib(process: Process, _started: float) -> float:
    peaks_kib: dict[int, int] = {}
    while process.poll() is None:
        record_peaks(process.pid, peaks_kib)
        time.sleep(POLL_INTERVAL_S)
    return sum(peaks_kib.values()) / 1024


def shares_kib(pid: int) -> int:
    with suppress(FileNotFoundError, ProcessLookupError):
        children = [int(child) for listed in Path(f"/proc/{pid}/task").glob("*/children")
                    for child in listed.read_text().split()]
        return proc_field(pid, "smaps_rollup", "Pss") + sum(map(shares_kib, children))
    return 0


def peak_shared_mib(process: Process, _started: float) -> float:
    """Counts a page once, however many processes have it, as after a fork. Slower to sample."""
    peak_kib = 0
    while process.poll() is None:
        peak_kib = max(peak_kib, shares_kib(process.pid))
        time.sleep(POLL_INTERVAL_S)
    return peak_kib / 1024


Meter = Callable[[Process, float], float]


def measure(command: Command, meter: Meter = seconds) -> Ending:
    os.sync()  # Or this command's own sync would pay for what the one before it wrote.
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output) as process:
            cost = meter(process, started)
        output.seek(0)
        return Ending(cost, process.returncode, output.read().decode(errors="replace"))


def on_cores(count: int | None) -> Command:
    """What goes before a command to keep it to that many cores."""
    cores = sorted(os.sched_getaffinity(0))
    return ["taskset", "--cpu-list", ",".join(map(str, cores[:count]))] if count else []


@contextmanager
def daemon(command: Command, errors: BinaryIO | None = None) -> Iterator[Process]:
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=errors) as process:
        try:
            yield process
        finally:
            process.terminate()


def wait_until(is_ready: Callable[[], bool], process: Process) -> None:
    deadline = time.monotonic() + START_DEADLINE_S
    while not is_ready():
        if process.poll() is not None or time.monotonic() > deadline:
            raise SystemExit(f"this never became ready: {process.args!r}")
        time.sleep(10 * POLL_INTERVAL_S)
