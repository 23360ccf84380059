version: 1
name: image

outputs:
  # An OCI archive, as from `skopeo copy ... oci-archive:image.tar`. A reviewer accepts it.
  - path: image.tar
    allow: [code]

destinations:
  registry:
    publish: [sh, registry.sh, publish]
    check: [sh, registry.sh, check]
    withdraw: [sh, registry.sh, withdraw]
    secrets: [REGISTRY_PASSWORD]
    env:
      REPOSITORY: registry.example.org/team/app
      REGISTRY_USER: holdgate
      TLS_VERIFY: "true"
    automatic: true
