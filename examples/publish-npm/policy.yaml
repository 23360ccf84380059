version: 1
name: npm-package
parameters: [version]

outputs:
  # As `npm pack` makes it.
  - path: "my-tool-*.tgz"
    allow: [code]
    oracles:
      - use: package
        with: {name: my-tool, version: "${version}"}

destinations:
  npm:
    publish: [sh, npm.sh, publish]
    check: [sh, npm.sh, check]
    withdraw: [sh, npm.sh, withdraw]
    secrets: [NPM_TOKEN]
    env:
      REGISTRY: https://npm.example.org/
