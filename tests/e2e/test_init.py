"""A policy that `init` drafts from one build verifies the next, and holds a broken one."""

import gzip

import yaml
from harness import rules
from test_oracle_package_kinds import conda, image
from test_oracle_structure import notebook, picture, workbook


def write(gate, folder, files):
    for name, content in files.items():
        gate.write(f"{folder}/{name}", content)
    return folder


def draft(gate, folder):
    text = gate.json("init", folder)["policy"]
    gate.write("drafted.yaml", text)
    return yaml.safe_load(text)["outputs"]


def outcome(gate, folder):
    report = gate.submit("--policy", "drafted.yaml", folder)
    return " ".join([report["state"], *sorted(rules(report))])


def test_a_conda_package(gate):
    draft(gate, write(gate, "one", {"tool-1.0-0.conda": conda()}))
    assert outcome(gate, write(gate, "two", {"tool-2a-0.conda": conda("2a")})) == "verified"
    other = {"tool-ng-2-0.conda": conda("2", name="tool-ng")}
    assert outcome(gate, write(gate, "other", other)) == "artifact_rejected oracle.name"


def test_an_image(gate):
    image(gate, "one/image", "one", "--config.user=app")
    image(gate, "two/image", "two", "--config.user=app")
    image(gate, "root/image", "two")
    assert len(draft(gate, "one")) == 1
    assert outcome(gate, "two") == "verified"
    assert outcome(gate, "root") == "artifact_rejected oracle.user"


def test_a_site(gate):
    def site(script):
        page = f'<!doctype html><script src="/assets/{script}"></script>'
        return {"index.html": page, "index.html.gz": gzip.compress(page.encode()), ".nojekyll": "",
                f"assets/{script}": "let a = 1;\n"}

    draft(gate, write(gate, "one", site("index-C0VX2EAT.js")))
    grown = site("index-zb_T3c-5.js") | {"news/index.html": "<p>New", "news/a.png": picture("png")}
    assert outcome(gate, write(gate, "two", grown)) == "verified"
    (gate.folder / "two/assets/index-zb_T3c-5.js").rename(gate.folder / "two/assets/old.js")
    assert outcome(gate, "two") == "artifact_rejected oracle.assets"
    gate.write("one/.env", "A=1\n")
    assert outcome(gate, "one") == "artifact_rejected contract.undeclared"


def test_a_data_job(gate):
    def job(month, count, header=("day", "net")):
        return {f"sales-2026-{month}.csv": "day,net\n" + "1,2.5\n" * count,
                "chart.png": picture("png", (60 + count, 40)), "report.ipynb": notebook(),
                "sales.xlsx": workbook(Sales=[header, *[[1, 2.5]] * count]),
                "pivot.xlsx": workbook(**{f"2026-{month}": [["area", f"2026-{month}"], ["n", 1]]})}

    draft(gate, write(gate, "one", job("01", 3)))
    assert outcome(gate, write(gate, "two", job("02", 5))) == "verified"
    broken = job("03", 5, ["day"]) | {"report.ipynb": notebook({"execution_count": None})}
    assert outcome(gate, write(gate, "broken", broken)) == \
        "artifact_rejected oracle.columns oracle.errors"


def test_what_varies_in_a_name_becomes_a_star(gate):
    globs = {
        "app-v1.2.3-linux.txt": "app-*.txt", "app-ng-1.2.txt": "app-ng-*.txt",
        "run_20260131T120000Z.log": "run_*.log", "2026-01-31/part-1.txt": "*/part-1.txt",
        "lib-1.2.3/a.3f9a1c07.txt": "lib-*/a.*.txt", "chunk-C0VX-EAT.js": "chunk-*.js",
        "date-function.js": "date-function.js", "sha256.txt": "sha256.txt",
    }
    paths = [each["path"] for each in draft(gate, write(gate, "a", dict.fromkeys(globs, "text\n")))]
    assert sorted(paths) == sorted(globs.values())
    assert paths.index("app-ng-*.txt") < paths.index("app-*.txt")
