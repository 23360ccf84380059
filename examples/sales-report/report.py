"""The job: turns the sales.csv beside it into report.json. Two flags make it go wrong, silently."""

import csv
import json
import sys
import zipfile
from collections import defaultdict
from decimal import Decimal
from pathlib import Path


def main(flags: list[str]) -> None:
    with open(Path(__file__).with_name("sales.csv"), newline="") as file:
        rows = list(csv.DictReader(file))
    if "--wrong-total" in flags:
        rows.pop()  # the kind of slip that no exit code shows

    by_region: dict[str, Decimal] = defaultdict(Decimal)
    for row in rows:
        by_region[row["region"]] += int(row["units"]) * Decimal(row["unit_price"])
    report = {
        "regions": {region: str(total) for region, total in sorted(by_region.items())},
        "total": str(sum(by_region.values())),
    }
    with open("report.json", "w") as file:
        print(json.dumps(report, indent=2), file=file)

    if "--traversing-zip" in flags:
        with zipfile.ZipFile("attachments.zip", "w") as archive:
            archive.writestr("../../notes.txt", "This would land outside its folder.\n")
    print(f"summed {len(rows)} sales")


if __name__ == "__main__":
    main(sys.argv[1:])
