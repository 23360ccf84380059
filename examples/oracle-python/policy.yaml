version: 1
name: quotations
outputs:
  - path: summary.md
    oracles:
      - use: command
        with: {run: [python3, quotations.py, minutes.txt]}
