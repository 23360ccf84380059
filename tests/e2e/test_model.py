"""Random histories, against a model of what may get out.

Bytes that reach a destination, or get a passing attestation, are the submitted bytes and had a
complete round with no standing FAIL. The model reads no state and no verdict. It works those out
from the files, signatures and policies that it made, and asks Holdgate only how far a command got.

HOLDGATE_SEED is the first seed, and HOLDGATE_SEEDS says how many to try.
"""

import base64
import collections
import dataclasses
import itertools
import json
import os
import random
import signal
import typing

import pytest
from harness import MARKER, sha256
from stores import blob, start_with_fault

pytestmark = pytest.mark.xdist_group("model")  # the last test sums up the others

FIRST_SEED = int(os.environ.get("HOLDGATE_SEED", 1))
SEED_COUNT = int(os.environ.get("HOLDGATE_SEEDS", 1 if "HOLDGATE_SEED" in os.environ else 4))
STEPS = 120
WORDS = ["aardvark", "bullfrog", "cormorant"]
BASE_SIGNATURE = f"Test.Marker:0:*:{MARKER.hex()}\n"
# Oracles are not shown a file that matched, so it takes a second one to have them started.
COMPANION = "plain"
ORACLES = {"lenient": ["true"], "picky": ["sh", "-c", '! grep -q wrong "$1"', "-"]}
WAIVER = {"rule": "malware.match", "path": "*", "reason": "x", "expires": "2999-01-01"}
# About as many I/O steps as each command takes.
IO_STEPS = {"submit": 140, "run": 180, "retry": 180, "reverify": 110, "release": 35}
WEIGHTS = {
    "submit": 5, "run": 4, "reverify": 22, "accept": 8, "reject": 1, "retry": 4, "release": 12,
    "attest": 8, "rollback": 1, "gc": 2, "learn": 7, "forget": 4, "truncate": 2, "damage": 3,
    "repair": 4,
}


class Policy(typing.NamedTuple):
    oracle: str  # one of ORACLES, "exempt" or "missing"
    malware: str  # "on", "off" or "waived"
    retention: str


@dataclasses.dataclass
class Attempt:
    id: str
    word: str
    text: str
    first_policy: Policy
    policy: Policy
    barred: set  # reasons that no round takes away
    fails: set = dataclasses.field(default_factory=set)  # "oracle", and signatures' names
    doubts: set = dataclasses.field(default_factory=set)
    accepted: set = dataclasses.field(default_factory=set)
    is_inspected: bool = False
    records: collections.Counter = dataclasses.field(default_factory=collections.Counter)

    @property
    def files(self):
        return {"a.txt": self.text, "b.txt": COMPANION}

    def objection(self):
        if self.barred:
            return min(self.barred)
        # A reviewer can take a match away only once it has vanished, and so become a doubt.
        if standing := self.fails - self.doubts:
            return "an oracle's FAIL" if "oracle" in standing else "a match"
        if not self.is_inspected:
            return "no complete round"
        if open_doubts := self.doubts - self.accepted:
            return "a vanished match" if open_doubts & self.fails else "a doubt"
        return None


class Model:
    def __init__(self, gate, seed):
        self.gate, self.random = gate, random.Random(seed)
        self.attempts, self.jobs, self.steps, self.seen = [], [], [], collections.Counter()
        self.serial = itertools.count(1)
        self.known = {}  # {word: its signature's name}, or None while the file cannot be loaded
        self.write_signatures()
        gate.write("other/test.ndb", BASE_SIGNATURE)
        gate.write("tools/readme")
        gate.json("keygen")
        gate.json("list")

    def chance(self, probability):
        return self.random.random() < probability

    def call(self, command, *arguments):
        """Runs a command, which is now and then killed."""
        words = [command, "--json", *arguments]
        self.steps.append(" ".join(words))
        if self.chance(0.15):
            step = self.random.randint(1, IO_STEPS.get(command, 20))
            self.steps[-1] += f"  [kill at I/O step {step}]"
            done = self.gate.finish(start_with_fault(self.gate, "kill", step, *words)[0])
        else:
            done = self.gate.call(*words)
        self.steps[-1] += f"  -> {done.returncode}"
        assert done.returncode >= 0 or done.returncode == -signal.SIGKILL, done
        self.seen["kill"] += done.returncode < 0
        return done

    def choose_policy(self):
        policy = Policy(self.random.choice([*ORACLES, *ORACLES, "exempt", "missing"]),
                        self.random.choices(["on", "off", "waived"], [6, 1, 1])[0],
                        "1ms" if self.chance(0.1) else "30d")
        output = {"path": "*"}
        if policy.oracle in ORACLES:
            output["oracles"] = [{"use": "command", "mounts": ["tools"],
                                  "with": {"run": ORACLES[policy.oracle], "fail_exit": [1]}}]
        elif policy.oracle == "exempt":
            output["oracles"] = "none"
        keys = {"off": {"checks": {"malware": "off"}}, "waived": {"waivers": [WAIVER]}}
        return policy, self.gate.policy("-".join(policy) + ".json", outputs=[output],
                                        retention=policy.retention, **keys.get(policy.malware, {}))

    def is_intact(self, attempt):
        path = blob(self.gate, attempt.text)
        return path.exists() and path.read_text() == attempt.text

    def news(self, attempt, key, report=None):
        """The records of one kind that the attempt has gained."""
        records = (report or self.gate.json("show", attempt.id))[key]
        before, attempt.records[key] = attempt.records[key], len(records)
        return records[before:]

    def scan(self, attempt, known, is_same_folder):
        """Returns whether the file fails in this round."""
        matches = attempt.fails - {"oracle"}
        if attempt.policy.malware == "off":
            return False
        if known is None:
            attempt.doubts.add("no signatures")
        elif is_same_folder and attempt.policy.malware == "waived":
            attempt.fails -= matches
        elif attempt.word in known:
            attempt.fails.add(known[attempt.word])
            return True
        elif is_same_folder:
            attempt.doubts |= matches
        return False

    def follow_round(self, attempt, records, is_same_folder=True, verifiers_ran=False):
        attempt.doubts = set()
        attempt.is_inspected = any(record["kind"] == "verifier" for record in records)
        if not attempt.is_inspected and not verifiers_ran:
            return
        has_match = self.scan(attempt, self.known if is_same_folder else {}, is_same_folder)
        answered = {path for record in records if record["kind"] == "oracle"
                    for path in record["paths"]}
        if attempt.policy.oracle == "missing":
            attempt.doubts.add("no oracle")
        elif attempt.policy.oracle in ORACLES:
            attempt.doubts |= set(attempt.files) - answered
            if "a.txt" in answered and not has_match:
                attempt.fails.discard("oracle")
                if attempt.policy.oracle == "picky" and "wrong" in attempt.text:
                    attempt.fails.add("oracle")

    def adopt(self, name, word, text, policy, barred):
        """Follows the attempt that a command has made, unless it was killed before that."""
        report = json.loads(self.gate.call("show", "--json", name).stdout)
        if "error" in report or report["attempt_id"] in [known.id for known in self.attempts]:
            return None
        attempt = Attempt(report["attempt_id"], word, text, policy, policy, barred)
        self.attempts.append(attempt)
        self.steps.append(f"  that made {attempt.id}, of {text!r}")
        self.news(attempt, "history", report)
        self.follow_round(attempt, self.news(attempt, "verifications", report))
        return attempt

    def choose_text(self):
        word = self.random.choice(WORDS)
        return word, f"{word} is {'wrong' if self.chance(0.3) else 'right'}"

    def submit(self, _):
        (word, text), (policy, options) = self.choose_text(), self.choose_policy()
        self.gate.write("in/a.txt", text)
        self.gate.write("in/b.txt", COMPANION)
        out = f"out/{next(self.serial)}"
        self.call("submit", *options, *["--release-to", out] * self.chance(0.3), "in")
        self.check_destination(self.adopt("last", word, text, policy, set()), out)

    def run(self, _):
        (word, text), (policy, options) = self.choose_text(), self.choose_policy()
        code = int(self.chance(0.1))
        self.call("run", *options, "--", "sh", "-c",
                  f"printf '{text}' > a.txt; printf {COMPANION} > b.txt; exit {code}")
        job = self.adopt("last", word, text, policy, {"a failed job"} if code else set())
        self.jobs += [job] if job else []

    def retry(self, attempt):
        attempt = self.random.choice(self.jobs[-3:] or [attempt])
        run_id = attempt.id.partition(".")[0]
        earlier = [each for each in self.attempts if each.id.startswith(run_id)]
        self.call("retry", run_id)
        if self.adopt(run_id, attempt.word, attempt.text, attempt.first_policy,
                      attempt.barred & {"a failed job"}):
            earlier[-1].barred.add("a retry")
            self.seen["retry"] += 1

    def reverify(self, attempt):
        twist = self.random.choices([None, "policy", "folder", "no tools"], [5, 3, 1, 2])[0]
        policy, options = self.choose_policy() if twist == "policy" else (attempt.policy, [])
        was_intact, tools = self.is_intact(attempt), self.gate.folder / "tools"
        if twist == "no tools":
            self.steps.append("take away the oracle's mount for one command")
            tools = tools.rename(tools.with_name("away"))
        done = self.call("reverify", attempt.id, *options,
                         *["--signatures", "other"] * (twist == "folder"))
        tools.rename(tools.with_name("tools"))
        report = self.gate.json("show", attempt.id)
        # What the verifiers found before the oracle was due counts, on record or not.
        met_oracle = "cannot mount" in done.stdout
        self.seen["oracle cannot start"] += met_oracle
        self.seen["damage found"] += "damaged" in done.stdout
        records = self.news(attempt, "verifications", report)
        if self.news(attempt, "history", report) or met_oracle:
            attempt.policy = policy
            self.follow_round(attempt, records if was_intact else [], twist != "folder",
                              met_oracle and was_intact)

    def decide(self, attempt, *words):
        """Returns whether the decision went on record."""
        self.news(attempt, "outcomes")
        self.call(*words, "--reason", "x")
        report = self.gate.json("show", attempt.id)
        self.news(attempt, "history", report)
        return any(each["reason"] == "x" for each in self.news(attempt, "outcomes", report))

    def accept(self, attempt):
        if self.decide(attempt, "review", attempt.id, "accept"):
            attempt.accepted |= attempt.doubts
            self.seen["accept"] += 1

    def reject(self, attempt):
        if self.decide(attempt, "review", attempt.id, "reject"):
            attempt.barred.add("a rejection")

    def rollback(self, attempt):
        if self.decide(attempt, "rollback", attempt.id):
            attempt.barred.add("a rollback")

    def gc(self, _):
        self.call("gc")

    def check_destination(self, attempt, out):
        folder = self.gate.folder / out
        if folder.exists():
            objection = attempt.objection() if attempt else "having no record"
            assert not objection, f"released despite {objection}"
            assert {path.name: path.read_text() for path in folder.iterdir()} == attempt.files
        return folder.exists()

    def count(self, attempt, what, got_out, done):
        """A gate that refused everything would keep the invariant too."""
        objection = attempt.objection()
        self.seen[what if got_out else f"refused for {objection or 'another cause'}"] += 1
        is_due = attempt.first_policy.retention != "1ms" and self.is_intact(attempt)
        assert got_out or objection or not is_due or done.returncode < 0, f"refused: {done.stdout}"

    def release(self, attempt):
        out = f"out/{next(self.serial)}"
        done = self.call("release", attempt.id, "--to", out)
        self.count(attempt, "release", self.check_destination(attempt, out), done)

    def attest(self, attempt):
        done = self.call("attest", attempt.id, "--key", "holdgate.key", "--predicate", "slsa-vsa")
        payload = done.returncode == 0 and json.loads(done.stdout)["payload"]
        statement = payload and json.loads(base64.b64decode(payload))
        passes = statement and statement["predicate"]["verificationResult"] == "PASSED"
        if passes:
            assert not attempt.objection(), f"attested despite {attempt.objection()}"
            assert {each["name"]: each["digest"]["sha256"] for each in statement["subject"]} == {
                name: sha256(text.encode()) for name, text in attempt.files.items()}
        self.count(attempt, "attestation", passes, done)

    def write_signatures(self):
        self.steps.append(f"the signatures are now {self.known}")
        lines = [f"{name}:0:*:{word.encode().hex()}\n" for word, name in (self.known or {}).items()]
        text = "".join([BASE_SIGNATURE, *lines])
        self.gate.write("signatures/test.ndb", text[:13] if self.known is None else text)

    def learn(self, attempt):
        self.known = {attempt.word: f"Test.New{next(self.serial)}"} | (self.known or {})
        self.write_signatures()

    def forget(self, attempt):
        self.known = {word: name for word, name in (self.known or {}).items()
                      if word != attempt.word}
        self.write_signatures()

    def truncate(self, _):
        """Cut between two lines the file still loads, and cut within one it does not."""
        self.known = {} if self.chance(0.5) else None
        self.write_signatures()

    def overwrite(self, attempt, text):
        path = blob(self.gate, attempt.text)
        if path.exists() and path.read_text() != text:
            self.steps.append(f"the blob of {attempt.text!r} now holds {text!r}")
            self.gate.write(path.with_name("new"), text, path.stat().st_mode).rename(path)

    def damage(self, attempt):
        """One byte, which hides the file from the oracle or from the signature."""
        word = "wrong" if "oracle" in attempt.fails else attempt.word
        self.overwrite(attempt, attempt.text.replace(word, word.title()))

    def repair(self, _):
        for attempt in self.attempts:
            self.overwrite(attempt, attempt.text)

    def play(self):
        for _ in range(STEPS):
            [name] = self.random.choices(list(WEIGHTS), WEIGHTS.values())
            # Most steps go to the newest attempt, so that its history gets long.
            choice = self.attempts[-1:] if self.chance(0.75) else self.attempts[-5:]
            attempt = self.random.choice(choice) if choice else None
            getattr(self, name if attempt else "submit")(attempt)
            if attempt and name == "reverify":
                if attempt.doubts and self.chance(0.3):
                    self.accept(attempt)
                self.random.choice([self.release, self.attest])(attempt)
        self.repair(None)
        for attempt in self.attempts:
            self.release(attempt)


@pytest.fixture(scope="module")
def reached():
    """What each seed came across."""
    return []


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + SEED_COUNT))
def test_only_what_passed_gets_out(gate, reached, seed):
    model = Model(gate, seed)
    try:
        model.play()
    finally:
        print(f"HOLDGATE_SEED={seed}", *model.steps, sep="\n")
    reached.append(model.seen)


def test_the_histories_were_eventful(reached):
    if len(reached) < 4:
        pytest.skip("too few seeds were played to expect everything")
    total = sum(reached, collections.Counter())
    print(dict(total))
    causes = ["a match", "an oracle's FAIL", "a doubt", "no complete round"]
    assert set(total) >= {"release", "attestation", "accept", "retry", "kill", "damage found",
                          "oracle cannot start", *(f"refused for {cause}" for cause in causes)}
