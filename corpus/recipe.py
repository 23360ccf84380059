"""What a recipe is, and the four verdicts that one can expect."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

# A file's bytes, a link's target, or a function that makes anything else at a path.
Node = bytes | str | Callable[[Path], object]
Tree = Mapping[str, Node]
Build = Callable[[], bytes | Tree]


def write_tree(root: Path, tree: Tree) -> None:
    for name, node in tree.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(node, bytes):
            path.write_bytes(node)
        elif isinstance(node, str):
            os.symlink(node, path)
        else:
            node(path)


@dataclass(frozen=True)
class Recipe:
    name: str
    verdict: str
    rule: str | None  # it gives the verdict, or is a NOTE in a file that passes
    reason: str
    build: Build
    checks: Mapping[str, object] = field(default_factory=dict)  # of the policy that it needs

    def under(self, **checks: object) -> "Recipe":
        return replace(self, checks=checks)

    def write(self, folder: Path) -> Path:
        content = self.build()
        if isinstance(content, bytes):
            (folder / self.name).write_bytes(content)
        else:
            write_tree(folder / self.name, content)
        return folder / self.name


def fails(name: str, rule: str, reason: str, build: Build) -> Recipe:
    return Recipe(name, "FAIL", rule, reason, build)


def unknown(name: str, rule: str, reason: str, build: Build) -> Recipe:
    return Recipe(name, "UNKNOWN", rule, reason, build)


def noted(name: str, rule: str, reason: str, build: Build) -> Recipe:
    return Recipe(name, "PASS", rule, reason, build)


def passes(name: str, reason: str, build: Build) -> Recipe:
    return Recipe(name, "PASS", None, reason, build)
