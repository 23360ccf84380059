version: 1
name: sorted
outputs:
  - path: sorted.txt
    oracles:
      - use: ./sorted.so
        with: {input: words.txt}
