"""Taking in many files at once, which threads share."""

import os

from harness import rules, sha256
from stores import assert_sound


def crowd(gate):
    """More than one backlog's worth, with twins side by side and a few too large for a thread."""
    contents = {f"{number // 40}/{number:03}.txt":
                f"line {number // 3}\n".encode() * (600_000 if number % 140 == 0 else number // 3)
                for number in range(300)}
    for name, content in contents.items():
        gate.write(f"crowd/{name}", content)
    return contents


def digests(report):
    return {each["path"]: (each["sha256"], each["size"]) for each in report["artifacts"]}


def test_each_of_many_files_keeps_its_own_bytes(gate):
    contents = crowd(gate)
    expected = {name: (sha256(content), len(content)) for name, content in contents.items()}
    for folder in ("new", "known"):
        report = gate.submit(*gate.accepting(), "--release-to", folder, "crowd")
        assert digests(report) == expected
        assert {name: (gate.folder / folder / name).read_bytes() for name in contents} == contents
    assert_sound(gate)


def test_a_job_starts_after_many_inputs(anyone):
    contents = crowd(anyone)
    report = anyone.run("cat /in/crowd/*/* > all.txt", "--input", "crowd")
    assert digests(report)["all.txt"][0] == sha256(b"".join(contents.values()))


def test_a_file_that_states_no_size_is_whole_in_a_crowd(gate):
    crowd(gate)
    report = gate.scan("--skip", "malware", "crowd", f"/proc/{os.getpid()}/cmdline")
    with open("/proc/self/cmdline", "rb") as file:
        content = file.read()
    assert digests(report)["cmdline"] == (sha256(content), len(content))


def test_max_total_counts_the_bytes_that_were_read(gate):
    unsized = f"/proc/{os.getpid()}/cmdline"
    with open(unsized, "rb") as file:
        total = len(file.read()) + 1
    one_byte = gate.write("a.txt", "a")
    for limit, expected in ((total, set()), (total - 1, {"contract.too_large"})):
        policy = gate.policy(checks={"contract": {"max_total": limit}})
        for paths in ((unsized, one_byte), (one_byte, unsized)):
            assert rules(gate.scan(*policy, *paths)) == expected
