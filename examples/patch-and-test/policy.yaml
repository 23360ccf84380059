version: 1
name: patch-and-test
outputs:
  - path: fix.patch
    oracles:
      - use: command
        with:
          run: [sh, try_patch.sh]
          fail_exit: [3]          # it does not apply, or does not compile
          answer: junit           # exit 0 is not enough: the tests must say that they ran
          results: results.xml
          min_tests: 3
        files: [test_mean.c]
        limits: {wall: 60s}
