"""Writes files/, policies/, signatures/ and expected.tsv into a new DIR: python3 -m corpus DIR"""

import json
import sys
from pathlib import Path

from corpus import RECIPES
from corpus.forge.content import SIGNATURE
from corpus.forge.tools import MissingTool


def main(folder: Path) -> None:
    for part in ("files", "policies", "signatures"):
        (folder / part).mkdir(parents=True)
    (folder / "signatures/marker.ndb").write_text(SIGNATURE)
    with (folder / "expected.tsv").open("w") as table:
        for recipe in RECIPES:
            try:
                recipe.write(folder / "files")
            except MissingTool as missing:
                print(f"left out {recipe.name}: {missing}", file=sys.stderr)
                continue
            if recipe.checks:
                policy = {"version": 1, "checks": recipe.checks}
                (folder / f"policies/{recipe.name}.json").write_text(json.dumps(policy))
            print(recipe.name, recipe.verdict, recipe.rule or "-", recipe.reason,
                  sep="\t", file=table)


if __name__ == "__main__":
    if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
