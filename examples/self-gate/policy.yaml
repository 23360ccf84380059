version: 1
name: holdgate-deb
parameters: [version]

outputs:
  - path: "holdgate_*.deb"
    type: application/vnd.debian.binary-package
    max_size: 20MiB
    allow: [code]
    oracles:
      # Is it the package that we meant to build, and does each file match its manifest?
      - use: package
        with: {name: holdgate, version: "${version}"}
      # Is anything missing from it, and does the program inside work?
      - use: command
        with: {run: [bash, try_package.sh, "${version}"], fail_exit: [3]}
