"""@NAME@: the output has as many lines as the input. Replace this with a check of your own.

Holdgate appends the artifacts' paths to the command, and reads the JSON that is printed.
An exception, or any exit code but 0, is UNKNOWN.
"""

import json
import os
import sys
from pathlib import Path


def count_lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(1 for _ in file)


def check(input_name: str, outputs: list[str]) -> dict[str, object]:
    source = Path(os.environ["HOLDGATE_IN"], input_name)
    if not source.is_file():
        # Not being able to tell is UNKNOWN. It is never PASS, and it is not FAIL either.
        return {"verdict": "UNKNOWN", "message": f"there is no input called {input_name}"}

    expected = count_lines(source)
    findings = [
        {"path": output, "message": f"it has {found} lines, and the input has {expected}"}
        for output in outputs
        if (found := count_lines(Path(output))) != expected
    ]
    verdict = "FAIL" if findings else "PASS"
    return {"verdict": verdict, "findings": findings, "evidence": {"lines": expected}}


if __name__ == "__main__":
    print(json.dumps(check(sys.argv[1], sys.argv[2:])))
