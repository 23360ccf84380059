"""
Runs over three nodes, while the nodes, the database and the bucket fail in a seeded order.
HOLDGATE_CHAOS_RUNS sets how many, and HOLDGATE_SEED picks another order.
"""

import collections
import contextlib
import http.client
import json
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import running
from harness import PATIENCE, sha256, wait_for
from jobs import Mock
from proxies import S3_FAULTS
from servers import Postgres
from service import EXEMPT, QUICK, Service, file, order
from shared import SharedStore, add_node
from test_service_life import states

RUNS = int(os.environ.get("HOLDGATE_CHAOS_RUNS", 60))
SEED = int(os.environ.get("HOLDGATE_SEED", 1))
CLIENTS = 8
RUNS_PER_FAULT = min(RUNS // 6, 50)
UNFINISHED = {"draft", "running", "artifact_pending"}

# The database itself notes who took each lease last, and any work that somebody else records.
WITNESS = """
CREATE TABLE takers (name text PRIMARY KEY, node text);
CREATE TABLE intruders (attempt_id text, node text);
CREATE FUNCTION note_taker() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN
    INSERT INTO takers VALUES (NEW.name, current_setting('application_name'))
        ON CONFLICT (name) DO UPDATE SET node = excluded.node;
    RETURN NULL; END$$;
CREATE FUNCTION note_intruder() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN
    INSERT INTO intruders SELECT NEW.attempt_id, current_setting('application_name') FROM takers
        WHERE name = NEW.attempt_id AND node <> current_setting('application_name');
    RETURN NULL; END$$;
CREATE TRIGGER witness AFTER INSERT OR UPDATE OF fence ON leases
    FOR EACH ROW WHEN (NEW.sharer = '') EXECUTE FUNCTION note_taker();
""" + "".join(
    f"CREATE TRIGGER witness AFTER INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION note_intruder();"
    for table in ("transitions", "receipts", "artifacts", "rounds", "verifications"))


class Cluster:
    def __init__(self, gate, stack, proxy, mock):
        self.store, self.proxy, self.random = gate.shared, proxy, random.Random(SEED)
        self.done, self.tally = [], collections.Counter()
        gate.runs()
        self.store.sql(WITNESS)
        self.nodes = {}
        for name, command in {"one": "serve", "two": "serve", "three": "worker"}.items():
            node = self.store.join(add_node(gate, name), s3_port=proxy.port)
            node.env |= {"PGAPPNAME": name, "HOLDGATE_LEASE": "2s"}
            service = Service(node, "--workers", "2", "--gc-every", "10s", command=command)
            self.nodes[name] = stack.enter_context(service)
            # A job tells the mock its number, which is how a second run of it would be seen.
            script = f"curl -fsS {mock.url}/$(head -1 /in/a.txt) && cp /in/a.txt ."
            service.install("job", **QUICK, **EXEMPT, job={
                "command": ["sh", "-c", script], "network": [mock.rule()]})
        admin = self.nodes["one"].caller()
        self.callers = [admin, admin.at(self.nodes["two"])]
        self.spoil_bucket(0.02)

    def spoil_bucket(self, share):
        def choose(request):
            if dice.random() >= share:
                return None
            # Bytes can be garbled only where there are some. The rarest so far goes next.
            fitting = set(S3_FAULTS) - {"garble_reply" if request.command == "PUT"
                                        else "garble_request"}
            fault = min(sorted(fitting), key=self.tally.__getitem__)
            self.tally[fault] += 1
            return fault

        dice = random.Random(self.random.random())
        self.proxy.choose_fault = choose

    def attempts_of(self, name):
        return self.store.sql(f"SELECT attempt_id FROM queue JOIN takers ON name = attempt_id "
                              f"WHERE node = '{name}' AND is_leased(name)")

    def choose_busy_node(self):
        """Any, if the runs have run out."""
        names = self.random.sample(sorted(self.nodes), len(self.nodes))
        return wait_for(lambda: next(
            (name for name in names if self.attempts_of(name) or len(self.done) == RUNS), None))

    def kill(self):
        node = self.nodes[self.choose_busy_node()]
        node.kill()
        node.start()

    def freeze(self):
        """Until all its work has been taken from it. It may have just finished that."""
        for _ in range(20):
            name = self.choose_busy_node()
            with self.nodes[name].frozen():
                held = "{%s}" % ",".join(self.attempts_of(name))
                wait_for(lambda: not self.store.sql(
                    f"SELECT 1 FROM queue JOIN takers ON name = attempt_id "
                    f"WHERE node = '{name}' AND name = ANY('{held}')"), "the takeover")
                taken = self.store.sql(
                    f"SELECT 1 FROM takers WHERE node <> '{name}' AND name = ANY('{held}')")
            if taken:
                self.tally["taken from a frozen node"] += len(taken)
                return

    def restart_database(self):
        self.store.postgres.stop()
        self.store.postgres.start()

    def storm(self):
        before = self.tally.copy()
        self.spoil_bucket(0.4)
        wait_for(lambda: len(self.done) == RUNS or set(self.tally - before) >= set(S3_FAULTS),
                 "a fault of each kind")
        self.spoil_bucket(0.02)

    def insist(self, ask, rng):
        """Asks any node until one gives an answer that no outage explains."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            with contextlib.suppress(OSError, http.client.HTTPException):
                reply = ask(rng.choice(self.callers))
                is_garbled = reply.status == 500 and b"damaged" in reply.body
                if reply.status not in (429, 503) and not is_garbled:
                    assert reply.status < 300, reply
                    return reply
            time.sleep(0.05)
        pytest.fail("no node answered")

    def follow(self, number):
        """Sends one run, and fetches its file if it passes. Returns its report."""
        rng = random.Random(f"{SEED} {number}")
        content = f"{number}\n".encode() + b"a line\n" * rng.randrange(1000)
        parts, options = [file(content)], {}
        if number % 4 == 0:
            parts, options = [order(), ("input", "a.txt", content)], {
                "route": "/v1/jobs", "policy": "job"}
        accepted = self.insist(lambda at: at.upload(*parts, key=str(number), **options), rng)
        report = accepted.json(accepted.status)
        run, deadline = report["run_id"], time.monotonic() + PATIENCE
        # By its id from here on, so a run that was lost is a 404.
        while report["state"] in UNFINISHED:
            assert time.monotonic() < deadline, report
            report = self.insist(lambda at: at.get(f"/v1/runs/{run}", wait="5s"), rng).json()
        if report["state"] == "manual":
            assert [each["sha256"] for each in report["artifacts"]] == [sha256(content)]
            self.insist(lambda at: at.act(run, "release"), rng)
            assert content == self.insist(
                lambda at: at.get(f"/v1/runs/{run}/download", path="a.txt"), rng).body
        self.done.append(number)
        return report

    def wreak_havoc(self, has_failed):
        faults = []
        for due in range(RUNS_PER_FAULT, RUNS - RUNS_PER_FAULT, RUNS_PER_FAULT):
            wait_for(lambda: len(self.done) >= due or has_failed(), "more runs to end")
            if has_failed():
                return
            faults = faults or self.random.sample([self.kill, self.restart_database, self.storm],
                                                  3) + [self.freeze]
            fault = faults.pop()
            self.tally[fault.__name__] += 1
            fault()


def test_nothing_is_lost_repeated_or_damaged(gate, minio, s3_proxy):
    with contextlib.ExitStack() as stack:
        SharedStore(stack.enter_context(running(Postgres)), minio).join(gate)
        mock = stack.enter_context(Mock())
        cluster = Cluster(gate, stack, s3_proxy, mock)
        clients = ThreadPoolExecutor(CLIENTS)
        stack.callback(clients.shutdown, cancel_futures=True)
        futures = [clients.submit(cluster.follow, number) for number in range(RUNS)]
        failures = []
        for future in futures:
            future.add_done_callback(
                lambda its: its.cancelled() or not its.exception() or failures.append(its))
        cluster.wreak_havoc(lambda: failures)
        reports = [future.result() for future in failures + futures]
        s3_proxy.heal()

        calls = collections.Counter(int(path[1:]) for _, path, _ in mock.requests)
        for number, report in enumerate(reports):
            is_job = number % 4 == 0
            cluster.tally[f"{'job' if is_job else 'files'} {report['state']}"] += 1
            assert calls[number] <= 1 and states(report).count("running") <= 1
            if report["state"] == "manual":
                assert calls[number] == is_job
            else:  # a job that was cut short is not run again, and checks only so often
                assert report["state"] in {"succeeded_unverified", "unknown"}, report["history"]
        assert set(gate.shared.sql("SELECT run_id, state FROM runs")) == {
            "{run_id}|{state}".format(**report) for report in reports}
        assert gate.shared.sql("SELECT * FROM intruders; SELECT * FROM queue") == []
        print(dict(sorted(cluster.tally.items())))
        audit = json.loads(gate.start("audit", "--json").communicate(timeout=PATIENCE + RUNS)[0])
        assert (audit["faults"], audit["attempts"]) == ([], RUNS)
        assert cluster.tally["files manual"] and cluster.tally["job manual"]
        assert cluster.tally["taken from a frozen node"]
