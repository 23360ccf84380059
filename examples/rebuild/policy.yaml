version: 1
name: rebuild
job:
  command: [sh, /in/source/build.sh, /in/source]
outputs:
  - path: "**"
    oracles:
      - use: command
        scope: all
        with: {run: [sh, build_again.sh], append_paths: false, fail_exit: [3]}
        env: {TZ: EXAMPLE-14}     # another time zone than the job's
