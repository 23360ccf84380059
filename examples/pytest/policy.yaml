version: 1
name: pytest
outputs:
  - path: "*.py"
    allow: [code]
    oracles:
      - use: command
        scope: all
        with:
          run: [python3, -m, pytest, --junitxml=results.xml, tests]
          append_paths: false
          answer: junit
          results: results.xml
          min_tests: 3
          attach: results.xml
        files: [tests]            # from beside the policy, so the job cannot change them
