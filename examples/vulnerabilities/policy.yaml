version: 1
name: vulnerabilities
outputs:
  - path: "**/package-lock.json"
    oracles:
      - use: command
        with:
          run: [sh, scan.sh]
          answer: sarif
          fail_severity: 7        # a lower CVSS score is a NOTE; an advisory without one fails
        mounts: [/opt/scanners, /var/lib/osv]     # bin/osv-scanner, and osv-scanner/npm/all.zip
        env: {OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY: /var/lib/osv}
