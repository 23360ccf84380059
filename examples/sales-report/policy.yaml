version: 1
name: sales-report

job:
  inputs: [sales.csv, report.py]
  limits: {wall: 60s, memory: 512MiB}

outputs:
  - path: report.json
    type: application/json
    max_size: 1MiB
    oracles:
      - use: command
        with: {run: [python3, check_totals.py], fail_exit: [3]}
  - path: attachments.zip
    optional: true
    oracles: none

checks:
  # Only a demonstration. Remove this line, and ClamAV's real signatures are used.
  malware: {signatures: signatures}
