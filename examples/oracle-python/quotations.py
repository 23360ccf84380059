"""An oracle in Python: whatever a summary puts in quotation marks is really in its source."""

import json
import os
import re
import sys
from pathlib import Path


def main(source_name: str, summaries: list[str]) -> None:
    source = " ".join(Path(os.environ["HOLDGATE_IN"], source_name).read_text().split())
    quotations = [
        (summary, number, quotation)
        for summary in summaries
        for number, line in enumerate(Path(summary).read_text().splitlines(), start=1)
        for quotation in re.findall(r'"([^"]+)"', line)
    ]
    findings = [
        {"path": summary, "line": number, "message": f'{source_name} never says "{quotation}"'}
        for summary, number, quotation in quotations
        if quotation not in source
    ]
    answer: dict[str, object] = {"verdict": "FAIL" if findings else "PASS", "findings": findings}
    if not quotations:
        answer = {"verdict": "UNKNOWN", "message": "it quotes nothing, so nothing was checked"}
    print(json.dumps({**answer, "evidence": {"quotations": len(quotations)}}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
