version: 1
name: python-package
parameters: [version]

outputs:
  - path: "*.whl"
    allow: [code]
    oracles:
      - use: package
        with: {name: my-tool, version: "${version}"}
  - path: "*.tar.gz"
    allow: [code]
    oracles:
      - use: package
        with: {name: my-tool, version: "${version}"}

destinations:
  # twine cannot delete. Do that on the index's own pages, and then run `holdgate settle`.
  index:
    publish: [sh, index.sh, publish]
    check: [sh, index.sh, check]
    secrets: [TWINE_PASSWORD]
    env:
      TWINE_REPOSITORY_URL: https://index.example.org/legacy/
      TWINE_USERNAME: __token__
      PROJECT_PAGE: https://index.example.org/simple/my-tool/
