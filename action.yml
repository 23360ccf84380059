name: Holdgate
description: Hold build output until it is shown to be safe and right, then release those bytes
branding: {icon: shield, color: blue}

inputs:
  paths:
    description: The files or folders to gate, one to a line
    required: true
  policy:
    description: The policy. With one the files are submitted, and without one only scanned. With a server, the name of one of its policies
  server:
    description: The URL of a Holdgate service to submit to, with the job's identity token
  audience:
    description: What that token is addressed to, if not the server's URL
  release-to:
    description: The folder that gets the files if they may be released. It needs a policy or a server
  arguments:
    description: More arguments for holdgate, one to a line, such as --set=version=1.4.0
  signatures:
    description: A folder of ClamAV signatures to use, instead of fetching them
  signature-mirror:
    description: The URL of a private ClamAV mirror to fetch them from

outputs:
  result:
    description: The run's state, or for a scan PASS, FAIL or UNKNOWN
    value: ${{ steps.gate.outputs.result }}
  run-id:
    description: The run's id, for later holdgate commands in this job. Empty for a scan
    value: ${{ steps.gate.outputs.run-id }}
  sarif:
    description: The path of the SARIF report
    value: ${{ steps.gate.outputs.sarif }}
  markdown:
    description: The path of the Markdown report, which is also the job's summary
    value: ${{ steps.gate.outputs.markdown }}
  json:
    description: The path of the JSON report
    value: ${{ steps.gate.outputs.json }}
  signatures:
    description: The folder of signatures that was used, for --signatures in later steps
    value: ${{ inputs.signatures || format('{0}/holdgate/signatures', runner.temp) }}

# Inputs reach the scripts only through the environment, so that none can become code.
runs:
  using: composite
  steps:
    - name: Name the caches
      id: keys
      shell: bash
      env:
        INPUT_SERVER: ${{ inputs.server }}
        INPUT_SIGNATURE_MIRROR: ${{ inputs.signature-mirror }}
      run: '"$GITHUB_ACTION_PATH/packaging/github/keys"'

    - name: Restore Holdgate
      id: package
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/holdgate/package
        key: ${{ steps.keys.outputs.package }}

    - name: Install the client
      if: inputs.server != ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/github/client" "$RUNNER_TEMP/holdgate/package"'

    - name: Install Holdgate
      if: inputs.server == ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/github/install" "$RUNNER_TEMP/holdgate/package"'

    # Each cache is saved before the gate, whose refusal fails the job.
    - name: Save Holdgate
      if: steps.package.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/holdgate/package
        key: ${{ steps.keys.outputs.package }}

    - name: Restore the signatures
      id: signatures
      if: inputs.server == '' && inputs.signatures == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/holdgate/signatures
        key: ${{ steps.keys.outputs.signatures }}${{ steps.keys.outputs.today }}
        restore-keys: ${{ steps.keys.outputs.signatures }}

    - name: Update the signatures
      id: update
      if: inputs.server == '' && inputs.signatures == '' && steps.signatures.outputs.cache-hit != 'true'
      shell: bash
      env:
        INPUT_SIGNATURE_MIRROR: ${{ inputs.signature-mirror }}
      run: '"$GITHUB_ACTION_PATH/packaging/github/signatures" "$RUNNER_TEMP/holdgate/signatures"'

    - name: Save the signatures
      if: steps.update.outputs.updated == 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/holdgate/signatures
        key: ${{ steps.keys.outputs.signatures }}${{ steps.keys.outputs.today }}

    - name: Gate the files
      id: gate
      shell: bash
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_SERVER: ${{ inputs.server }}
        INPUT_AUDIENCE: ${{ inputs.audience }}
        INPUT_RELEASE_TO: ${{ inputs.release-to }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        HOLDGATE_SIGNATURES: ${{ inputs.signatures || format('{0}/holdgate/signatures', runner.temp) }}
      run: '"$GITHUB_ACTION_PATH/packaging/github/gate"'
