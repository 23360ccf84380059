version: 1
name: "@NAME@"

outputs:
  - path: sorted.txt
    oracles:
      - use: command
        with: {run: [python3, oracle.py, words.txt]}

checks:
  # So that this works before ClamAV has signatures. Remove it for real use.
  malware: off
