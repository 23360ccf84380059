"""The oracle: adds the sales up again, in whole cents, and exits 3 if the report differs."""

import csv
import json
import os
import sys
from decimal import Decimal
from pathlib import Path

FAIL = 3


def cents(amount: str) -> int:
    return int(Decimal(amount) * 100)


def main(report_path: str) -> int:
    report = json.loads(Path(report_path).read_text())
    with open(Path(os.environ["HOLDGATE_IN"], "sales.csv"), newline="") as file:
        expected = sum(int(row["units"]) * cents(row["unit_price"]) for row in csv.DictReader(file))

    if cents(report["total"]) != expected:
        print(f"the total is {report['total']}, and the sales add up to {expected / 100:.2f}")
        return FAIL
    if sum(map(cents, report["regions"].values())) != expected:
        print("the regions do not add up to the total")
        return FAIL
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
