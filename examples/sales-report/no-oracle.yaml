version: 1
name: sales-report-unchecked

job:
  inputs: [sales.csv, report.py]

outputs:
  - path: report.json
    type: application/json

checks:
  # Only a demonstration. Remove this line, and ClamAV's real signatures are used.
  malware: {signatures: signatures}
