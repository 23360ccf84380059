version: 1
name: patch-and-test
outputs:
  - path: fix.patch
    oracles:
      - use: command
        with: {run: [sh, try_patch.sh], fail_exit: [3]}
        files: [test_mean.c]
        limits: {wall: 60s}
