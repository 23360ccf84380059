"""No way round a FAIL: rounds under way or cut short, damaged blobs, and signatures that go."""

import base64
import json
import signal

import pytest
from databases import write_bundle
from harness import descendants, rules, wait_for
from jobs import assert_blocked
from stores import blob, tamper

HELD, REJECTED = "succeeded_unverified", "artifact_rejected"
WORDS = "some words"
ACCEPTANCE = ["review", "last", "accept", "--reason", "x"]
OTHER_SIGNATURE = f"Test.Other:0:*:{b'something else'.hex()}\n".encode()
WAIT = 'for i in $(seq 1000); do [ -e "$0" ] || exit 0; sleep 0.1; done; exit 1'


def signature(name="Test.New"):
    return f"{name}:0:*:{WORDS.encode().hex()}\n".encode()


def state(gate):
    return gate.json("show", "last")["state"]


def reverify(gate, *options):
    return gate.report("reverify", "last", *options)["state"]


def is_attested_as_passing(gate):
    if not (gate.folder / "holdgate.key").exists():
        gate.json("keygen")
    done = gate.call("attest", "last", "--key", "holdgate.key", "--predicate", "slsa-vsa")
    if done.returncode != 0:
        return False
    statement = json.loads(base64.b64decode(json.loads(done.stdout)["payload"]))
    return statement["predicate"]["verificationResult"] == "PASSED"


def assert_kept_in(gate, expected):
    assert state(gate) == expected
    assert gate.call("release", "last", "--to", "out").returncode != 0
    assert not (gate.folder / "out").exists() and not is_attested_as_passing(gate)


def assert_gets_out(gate):
    assert is_attested_as_passing(gate)
    gate.json("release", "last", "--to", "out")
    assert (gate.folder / "out/a.txt").read_text() == WORDS


@pytest.fixture
def verified(gate):
    """A run whose oracle waits while tools/hold exists. It sees b.txt even if a.txt matches."""
    gate.write("d/a.txt", WORDS)
    gate.write("d/b.txt", "b")
    (gate.folder / "tools").mkdir()
    oracle = {"use": "command", "mounts": ["tools"],
              "with": {"run": ["sh", "-c", WAIT, f"{gate.folder}/tools/hold"]}}
    policy = gate.policy(outputs=[{"path": "*", "oracles": [oracle]}])
    assert gate.submit(*policy, "d")["state"] == "verified"


def open_round(gate):
    gate.write("tools/hold")
    process = gate.start("reverify", "--json", "last")
    wait_for(lambda: "sleep" in descendants(process.pid).values(), "the oracle")
    return process


def cut_short(gate, how):
    tools = gate.folder / "tools"
    if how == "no oracle":
        tools.rmdir()
        assert "cannot mount" in gate.call("reverify", "last").stderr
        tools.mkdir()
    else:
        process = open_round(gate)
        process.send_signal(how)
        assert gate.finish(process).returncode != 0
        (tools / "hold").unlink()


each_cut = pytest.mark.parametrize("how", ["no oracle", signal.SIGINT, signal.SIGKILL])


@pytest.mark.parametrize("matches", [False, True])
def test_nothing_overtakes_a_round(gate, verified, matches):
    if matches:
        gate.write("signatures/new.ndb", signature())
    process = open_round(gate)
    for words in (ACCEPTANCE, ["review", "last", "reject", "--reason", "x"], ["cancel", "last"],
                  ["reverify", "last"]):
        assert gate.call(*words).returncode in (4, 64), words
    assert_kept_in(gate, "artifact_pending")
    (gate.folder / "tools/hold").unlink()
    assert gate.report_of(process)["state"] == (REJECTED if matches else "verified")
    assert is_attested_as_passing(gate) != matches


@each_cut
def test_a_match_outlasts_a_round_that_is_cut_short(gate, verified, how):
    gate.write("signatures/new.ndb", signature())
    cut_short(gate, how)
    assert rules(gate.json("show", "last"), "FAIL") == {"malware.match"}
    gate.refusal(*ACCEPTANCE)
    assert_kept_in(gate, REJECTED)


@each_cut
def test_a_clean_round_that_is_cut_short_holds_the_run_until_the_next(gate, verified, how):
    cut_short(gate, how)
    assert_kept_in(gate, HELD)
    assert reverify(gate) == "verified"
    assert_gets_out(gate)


def test_a_reviewer_can_stand_in_for_an_oracle_that_never_answered(gate, verified):
    cut_short(gate, "no oracle")
    assert gate.json(*ACCEPTANCE)["state"] == "manual"
    assert_gets_out(gate)


def damage(gate, content):
    """Changes one byte of a blob. Returns what repairs it."""
    path = blob(gate, content)

    def put(text):
        gate.write(path.with_name("new"), text, path.stat().st_mode).rename(path)

    put(content.capitalize())
    return lambda: put(content)


@pytest.fixture
def rejected(gate):
    gate.write("a.txt", WORDS)
    gate.write("signatures/new.ndb", signature())
    assert gate.submit(*gate.accepting(), "a.txt")["state"] == REJECTED


def test_damage_does_not_clear_a_rejected_blob(gate, rejected):
    damage(gate, WORDS)
    assert "damaged" in gate.refusal("reverify", "last", code=70)
    assert_kept_in(gate, REJECTED)


def test_damage_does_not_clear_the_same_bytes_sent_again(gate, rejected):
    damage(gate, WORDS)
    # With other signatures, the first result cannot be reused.
    gate.write("signatures/more.ndb", OTHER_SIGNATURE)
    assert gate.submit(*gate.accepting(), "a.txt")["state"] == REJECTED


def test_an_oracle_is_not_shown_the_damaged_twin_of_a_new_file(gate):
    gate.write("a.txt", WORDS)
    oracle = {"use": "command", "with": {"run": ["grep", "-qv", WORDS], "fail_exit": [1]}}
    policy = gate.policy(outputs=[{"path": "*", "oracles": [oracle]}])
    assert gate.submit(*policy, "a.txt")["state"] == REJECTED
    damage(gate, WORDS)
    gate.call("submit", *policy, "a.txt")
    assert not is_attested_as_passing(gate)


def test_a_match_is_kept_when_a_later_file_ends_the_round(gate):
    for number in range(200):
        gate.write(f"d/{number:03}.txt", f"file {number}" if number else WORDS)
    assert gate.submit(*gate.accepting(), "d")["state"] == "verified"
    gate.write("signatures/new.ndb", signature())
    damage(gate, "file 199")
    gate.wrapper = ["prlimit", "--nofile=128"]  # so that they go in several groups
    assert "damaged" in gate.refusal("reverify", "last", code=70)
    report = gate.json("show", "last")
    assert report["state"] == REJECTED and "malware.match" in rules(report)


def test_a_round_that_met_damage_cannot_be_accepted(gate, verified):
    repair = damage(gate, WORDS)
    assert "damaged" in gate.refusal("reverify", "last", code=70)
    repair()
    assert "cut short" in gate.refusal(*ACCEPTANCE)
    assert_kept_in(gate, HELD)
    assert reverify(gate) == "verified"
    assert_gets_out(gate)


def test_an_oracle_is_not_shown_a_damaged_input(gate):
    gate.write("a.txt", WORDS.capitalize())
    gate.write("source.txt", WORDS)
    oracle = {"use": "command", "with": {
        "run": ["sh", "-c", 'cmp "$0" "$HOLDGATE_IN/source.txt"'], "fail_exit": [1]}}
    policy = gate.policy(outputs=[{"path": "*", "oracles": [oracle]}])
    assert gate.submit(*policy, "--input", "source.txt", "a.txt")["state"] == REJECTED
    damage(gate, WORDS)
    assert "damaged" in gate.refusal("reverify", "last", code=70)
    assert_kept_in(gate, REJECTED)


def test_a_job_is_not_retried_on_a_damaged_input(gate):
    gate.write("source.txt", WORDS)
    gate.write("signatures/new.ndb", signature())
    policy = gate.accepting(job={"inputs": ["source.txt"]})
    assert gate.run("cat /in/source.txt > a.txt", *policy)["state"] == REJECTED
    damage(gate, WORDS)
    assert_blocked(gate.report("retry", "last"), "damaged")
    assert not is_attested_as_passing(gate)


@pytest.fixture
def vanished(gate, rejected):
    (gate.folder / "signatures/new.ndb").unlink()


@pytest.mark.parametrize("left", [OTHER_SIGNATURE, signature()[:-3] + b"00"],
                         ids=["replaced", "altered"])
def test_a_vanished_match_goes_to_a_reviewer(gate, rejected, left):
    gate.write("signatures/new.ndb", left)
    for _ in range(2):
        assert rules(gate.report("reverify", "last"), "UNKNOWN") == {"malware.vanished"}
        assert_kept_in(gate, HELD)
    assert gate.json(*ACCEPTANCE)["state"] == reverify(gate) == "manual"
    assert_gets_out(gate)


@pytest.mark.parametrize("is_accepted", [False, True])
def test_turning_the_check_off_does_not_drop_a_vanished_match(gate, vanished, is_accepted):
    assert reverify(gate) == HELD
    if is_accepted:
        gate.json(*ACCEPTANCE)
    reverify(gate, *gate.accepting(checks={"malware": "off"}))
    assert_kept_in(gate, REJECTED)


def test_an_acceptance_does_not_cover_the_next_match_to_vanish(gate, vanished):
    reverify(gate)
    gate.json(*ACCEPTANCE)
    path = gate.write("signatures/new.ndb", signature("Test.Worse"))
    assert reverify(gate) == REJECTED
    path.unlink()
    reverify(gate)
    assert_kept_in(gate, HELD)


@pytest.mark.parametrize("path, expected", [("a.txt", "verified"), ("b.txt", HELD)])
def test_a_waiver_of_the_match_lifts_it_once_it_has_vanished(gate, vanished, path, expected):
    waiver = {"rule": "malware.match", "path": path, "reason": "x", "expires": "2999-01-01"}
    assert reverify(gate, *gate.accepting(waivers=[waiver])) == expected


@pytest.mark.parametrize("change", ["another folder", "no files", "empty file", "half a line"])
def test_a_match_stands_without_the_signatures_that_made_it(gate, vanished, change):
    if change == "another folder":
        gate.env["HOLDGATE_SIGNATURES"] = str(gate.write("other/a.ndb", OTHER_SIGNATURE).parent)
    elif change == "no files":
        (gate.folder / "signatures/test.ndb").unlink()
    else:
        gate.write("signatures/new.ndb", b"" if change == "empty file" else signature()[:10])
    reverify(gate)
    gate.refusal(*ACCEPTANCE)
    assert_kept_in(gate, REJECTED)


@pytest.mark.parametrize("version, removed, expected", [
    (8, [], "verified"), (7, [], HELD), (6, [], HELD), (8, ["test.ndb"], HELD),
    (8, ["main.cud", "bytecode.cud"], HELD), (8, ["main.cud"], REJECTED),
    (8, ["bytecode.cud"], REJECTED),
])
def test_only_a_whole_and_newer_official_set_withdraws_a_match(gate, version, removed, expected):
    gate.write("a.txt", WORDS)
    for name, body in {"main": OTHER_SIGNATURE, "bytecode": OTHER_SIGNATURE,
                       "daily": signature()}.items():
        write_bundle(gate, f"signatures/{name}.cud", 7, 0, body)
    assert gate.submit(*gate.accepting(), "a.txt")["state"] == REJECTED
    write_bundle(gate, "signatures/daily.cud", version, 0, OTHER_SIGNATURE)
    for name in removed:
        (gate.folder / "signatures" / name).unlink()
    assert reverify(gate) == expected


def test_a_verification_dated_in_the_future_is_not_released(gate):
    gate.write("a.txt", WORDS)
    gate.submit(*gate.accepting(), "a.txt")
    tamper(gate, "UPDATE verifications SET body = json_set(body, '$.time', '2099-01-01T00:00:00Z')")
    assert "future" in gate.refusal("release", "last", "--to", "out", code=4)
    assert_kept_in(gate, "verified")
    assert reverify(gate) == "verified"
    assert_gets_out(gate)
