version: 1
name: redaction
outputs:
  - path: redacted.txt
    oracles:
      - use: ./redaction.so
        with: {original: letter.txt}
