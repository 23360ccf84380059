version: 1
name: "@NAME@"

outputs:
  - path: sorted.txt
    oracles:
      - use: ./@NAME@.so
        with: {input: words.txt}

checks:
  # So that this works before ClamAV has signatures. Remove it for real use.
  malware: off
