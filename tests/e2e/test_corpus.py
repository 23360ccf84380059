"""Every recipe of the corpus gets its verdict, by its rule, from the real binary."""

import json

import pytest
from conftest import open_folder
from harness import Gate, rules

from corpus import RECIPES
from corpus.forge.content import SIGNATURE
from corpus.forge.tools import MissingTool

pytestmark = pytest.mark.xdist_group("corpus")  # so that only one process writes the files


@pytest.fixture(scope="module")
def scanner(installed):
    gate = Gate(installed, open_folder(), None)
    gate.write("signatures/corpus.ndb", SIGNATURE)
    (gate.folder / "files").mkdir()
    yield gate
    gate.close()


@pytest.fixture(scope="module")
def written(scanner):
    """The path of each recipe, or why it could not be made."""
    paths = {}
    for recipe in RECIPES:
        try:
            paths[recipe.name] = recipe.write(scanner.folder / "files")
        except MissingTool as missing:
            paths[recipe.name] = missing
    return paths


@pytest.fixture(scope="module")
def shared_findings(scanner, written):
    """Files that need no policy are scanned in one call, since starting costs more than most."""
    paths = [written[recipe.name] for recipe in RECIPES if not recipe.checks]
    files = [path for path in paths if not isinstance(path, MissingTool) and path.is_file()]
    report = scanner.scan(*files)
    assert not {rule for rule in rules(report) if rule.startswith("check.")}
    return {file.name: [found for found in report["findings"] if found["path"][:1] == [file.name]]
            for file in files}


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.name)
def test_recipe(recipe, scanner, written, shared_findings):
    path = written[recipe.name]
    if isinstance(path, MissingTool):
        pytest.skip(str(path))
    if recipe.name in shared_findings:
        report = {"findings": shared_findings[recipe.name]}
    else:
        report = scanner.scan(*scanner.policy(checks=recipe.checks), path)

    verdict = next((worst for worst in ("FAIL", "UNKNOWN") if rules(report, worst)), "PASS")
    assert verdict == recipe.verdict, report["findings"]
    if recipe.rule:
        wanted = "NOTE" if verdict == "PASS" else verdict
        assert recipe.rule in rules(report, wanted), report["findings"]


def test_cat_opens_and_masks_each_place_where_a_secret_is_found(scanner, written, shared_findings):
    places = {tuple(found["path"]) for findings in shared_findings.values() for found in findings
              if found["rule"] == "secret.token" and len(found["path"]) > 1}
    scanner.submit(*{written[path[0]] for path in places})
    shown = {path: json.loads(scanner.call("cat", "last", path, "--all", "--json").stdout)
             for path in map("!/".join, places)}
    assert {path: each.get("error") for path, each in shown.items() if not each.get("masked")} == {}


def test_no_two_recipes_share_a_name():
    assert len({recipe.name.lower() for recipe in RECIPES}) == len(RECIPES)


@pytest.mark.parametrize("declared, text, rule", [
    ("text/csv; charset=utf-8", "a\n=SUM(A1:A2)\n", "active.formula"),
    ("text/x-csv", "a\n=SUM(A1:A2)\n", "active.formula"),
    ("Application/JSON; charset=utf-8", '"a\\udb40\\udc61\\udb40\\udc62"', "active.hidden_text"),
    ("application/jsonl", '"a\\udb40\\udc61\\udb40\\udc62"\n', "active.hidden_text"),
])
def test_a_declared_type_chooses_the_checks_in_any_spelling(gate, declared, text, rule):
    policy = gate.policy(outputs=[{"path": "a", "type": declared}])
    assert rules(gate.scan(*policy, gate.write("a", text)), "FAIL") == {rule}
