"""An oracle that has syft write a CycloneDX SBOM, and allows only the licences in its arguments."""

import json
import os
import subprocess
import sys

ALLOWED = set(sys.argv[1:])


def answer(verdict: str, rule: str, message: str) -> None:
    print(json.dumps({"verdict": verdict, "rule": rule, "message": message}))


def judge(licence: str) -> str:
    """An SPDX expression with brackets inside it is left to a person."""
    if "(" in licence:
        return "UNKNOWN"
    fits = any(set(choice.split(" AND ")) <= ALLOWED for choice in licence.split(" OR "))
    return "PASS" if fits else "FAIL"


subprocess.run(["syft", "scan", f"dir:{os.environ['HOLDGATE_OUT']}", "--source-name", "artifacts",
                "--output", "cyclonedx-json=sbom.cdx.json"], check=True)
with open("sbom.cdx.json") as sbom:
    packages = [each for each in json.load(sbom).get("components", []) if each["type"] != "file"]

if not packages:
    answer("UNKNOWN", "no_packages", "syft found no package")
for package in packages:
    name = f"{package['name']} {package.get('version', '')}"
    if not package.get("licenses"):
        answer("UNKNOWN", "licence", f"{name} states no licence")
    for entry in package.get("licenses", []):
        licence = entry.get("expression") or entry["license"].get("id")
        verdict = judge(licence) if licence else "UNKNOWN"  # it has no SPDX name
        if verdict != "PASS":
            answer(verdict, "licence", f"{name} is under {licence or entry['license']['name']}")
print(json.dumps({"verdict": "PASS", "evidence": {"packages": len(packages)}}))
