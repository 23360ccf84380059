version: 1
name: sbom
release_evidence: evidence        # the SBOM is released in this folder, beside the artifacts
outputs:
  - path: "**"
    allow: [code]
    oracles:
      - use: command
        scope: all
        with:
          run: [python3, licences.py, MIT, ISC, Apache-2.0, BSD-2-Clause, BSD-3-Clause]
          append_paths: false
          attach: sbom.cdx.json
        mounts: [/opt/scanners]   # has bin/syft
        env: {SYFT_CHECK_FOR_APP_UPDATE: "false"}
