openapi: 3.1.0
info:
  title: Holdgate
  version: "1"
  license: {name: MIT, identifier: MIT}
  description: |
    Send files or a job, wait for the verdict, decide, and download what was released.

    - A token has one project, and sees no other's runs: they are 404.
    - `x-roles` lists the roles that may call an operation. If it is empty, no token is needed.
    - With a token, an unknown query parameter is 400. An unknown field in a body always is.
    - A foreign `Host` or `Origin` is 403, and a wrong method is 405 with `Allow`. HEAD goes with GET.
    - Bodies are JSON of at most 64 KiB, uploads apart. No body counts as `{}`.
    - Every JSON reply but an attestation has `format`. Later versions may add fields.
    - Text that is not UTF-8 goes in a twin field, such as `path_base64`.
security: [{token: []}, {session: []}]

paths:
  /:
    get:
      operationId: desk
      summary: The review desk
      x-roles: []
      security: []
      responses:
        "200": {description: The page., content: {text/html: {}}}
        default: {$ref: "#/components/responses/Error"}
  /desk/{file}:
    get:
      operationId: deskFile
      summary: One of the desk's scripts, styles and icons
      x-roles: []
      security: []
      parameters: [{name: file, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {description: The file., content: {"*/*": {}}}
        "404": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /healthz:
    get:
      operationId: health
      summary: Whether the service takes work
      x-roles: []
      security: []
      responses:
        "200":
          description: It does. While the engine is loading, runs wait for it.
          content:
            application/json:
              schema:
                required: [status, version, engine]
                properties:
                  status: {const: ok}
                  version: {type: string}
                  engine: {enum: [ready, loading, no_signatures]}
        "503": {$ref: "#/components/responses/Busy"}
        default: {$ref: "#/components/responses/Error"}
  /readyz:
    get:
      operationId: readiness
      summary: Whether this node could take a run now
      description: It fails on a full disk or store, and without the database or the bucket.
      x-roles: []
      security: []
      responses:
        "200": {description: It could. The body is that of /healthz., content: {application/json: {schema: {required: [status]}}}}
        "503": {$ref: "#/components/responses/Busy"}
        default: {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      operationId: metrics
      summary: Prometheus metrics, which name no project and no run
      x-roles: []
      security: []
      responses:
        "200": {description: The text format., content: {text/plain: {}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/openapi.yaml:
    get:
      operationId: openapi
      summary: This document
      x-roles: []
      security: []
      responses:
        "200": {description: The document., content: {application/yaml: {}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/session:
    post:
      operationId: signIn
      summary: Trade a token, or the one in a sign-in link, for a cookie of at most 12 hours
      x-roles: []
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema: {required: [token], additionalProperties: false, properties: {token: {type: string}}}
      responses:
        "200": {$ref: "#/components/responses/Caller"}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: session
      summary: Who the caller is
      x-roles: [submitter, runner, reviewer, admin]
      responses:
        "200": {$ref: "#/components/responses/Caller"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: signOut
      summary: End the cookie's session. A bearer token lives on
      x-roles: [submitter, runner, reviewer, admin]
      responses:
        "200": {description: Signed out., content: {application/json: {}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sign-in:
    get:
      operationId: issuers
      summary: The OpenID Connect issuers through which people can sign in
      x-roles: []
      security: []
      responses:
        "200":
          description: Their names.
          content:
            application/json:
              schema: {required: [issuers], properties: {issuers: {type: array, items: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: beginSignIn
      summary: Begin to sign in through an issuer, with a cookie of ten minutes
      x-roles: []
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema: {required: [issuer], additionalProperties: false, properties: {issuer: {type: string}}}
      responses:
        "200":
          description: Where the browser is to go. The issuer sends it back to `/`.
          content: {application/json: {schema: {required: [url]}}}
        "503": {$ref: "#/components/responses/Busy"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sign-in/finish:
    post:
      operationId: finishSignIn
      summary: Trade that cookie, and the query that the issuer sent back, for a choice of projects
      x-roles: []
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [code, state]
              additionalProperties: false
              properties: {code: {type: string}, state: {type: string}, iss: {type: string}}
      responses:
        "200":
          description: The person's projects. Each `token` opens one session at `/v1/session`, within five minutes.
          content:
            application/json:
              schema:
                required: [name, choices]
                properties: {choices: {type: array, minItems: 1, items: {required: [project, role, token]}}}
        "503": {$ref: "#/components/responses/Busy"}
        default: {$ref: "#/components/responses/Error"}
  /v1/policies:
    get:
      operationId: policies
      summary: The policies installed for the caller's project
      x-roles: [submitter, runner, reviewer, admin]
      responses:
        "200":
          description: Their names, sorted.
          content:
            application/json:
              schema: {required: [policies], properties: {policies: {type: array, items: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/jobs:
    post:
      operationId: runJob
      summary: Run a job in the service's sandbox, then hold and verify its output
      description: >
        It takes a `command` and inputs, and no artifacts, findings or receipt. Under a policy that
        grants secrets or network without approval, no input may share a folder with the policy's own.
      x-roles: [runner, admin]
      parameters: &uploading
        - {name: policy, in: query, description: The name of an installed policy., schema: {type: string, default: default}}
        - name: Idempotency-Key
          in: header
          description: Within a project, the same key and request give the same run. Another request is 409.
          schema: {type: string, minLength: 1, maxLength: 255}
        - {name: wait, in: query, description: "Hold the reply until the checks have ended (200), for at most this long and a minute (202).", schema: {type: string}}
        - {name: inline, in: query, description: "If it may be released by then, record a release and add `files`: each has `path`, `sha256` and `size`, and `text` or `base64` if it is at most 256 KiB, up to 4 MiB in all.", schema: {type: boolean}}
        - {$ref: "#/components/parameters/records"}
      requestBody: {$ref: "#/components/requestBodies/Upload"}
      responses: &accepting
        "202": {$ref: "#/components/responses/Accepted"}
        "200": {$ref: "#/components/responses/Run"}
        "409": {$ref: "#/components/responses/Error"}
        "429": {$ref: "#/components/responses/Busy"}
        "503": {$ref: "#/components/responses/Busy"}
        default: {$ref: "#/components/responses/Error"}
  /v1/runs:
    post:
      operationId: submit
      summary: Hold and verify files that were made elsewhere
      description: As in `curl -F file=@app.tar.gz`. It takes no `command`.
      x-roles: [submitter, runner, admin]
      parameters: *uploading
      requestBody: {$ref: "#/components/requestBodies/Upload"}
      responses: *accepting
    get:
      operationId: list
      summary: A page of the project's runs
      x-roles: [submitter, runner, reviewer, admin]
      parameters:
        - {name: run_id, in: query, description: "One run, by its whole id. Its row shows a change without the cost of a report.", schema: {type: string}}
        - {name: state, in: query, schema: {type: string}}
        - {name: q, in: query, description: "The start of an id or digest, a line of sha256sum, KEY=VALUE, or part of a path at any depth, a label or a policy's name.", schema: {type: string}}
        - {name: from, in: query, description: "Only runs that are built on this one, at any remove.", schema: {type: string}}
        - {name: contains, in: query, description: "The digest or the name of a file at any depth. Not with q.", schema: {type: string}}
        - {name: deferred, in: query, description: Only held runs whose last review was a deferral., schema: {type: boolean}}
        - {name: digest, in: query, description: An artifact's SHA-256., schema: {type: string}}
        - {name: policy, in: query, description: "As the list gives it, or as it is installed.", schema: {type: string}}
        - {name: label, in: query, description: KEY=VALUE. All must match., schema: {type: array, items: {type: string}}}
        - {name: released, in: query, description: Only those released and not rolled back., schema: {type: boolean}}
        - {name: newer_than, in: query, schema: {type: string, examples: [30s, 7d]}}
        - {name: older_than, in: query, schema: {type: string, examples: [30s, 7d]}}
        - {name: order, in: query, schema: {enum: [newest, oldest], default: newest}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
        - {name: before, in: query, description: "The previous page's `next`, in either order.", schema: {type: string}}
      responses:
        "200":
          description: "`runs`, and `next`, which is null on the last page."
          x-report: list
          content: {application/json: {}}
        "404": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}

  /v1/runs/{run}:
    parameters: [{$ref: "#/components/parameters/run"}]
    get:
      operationId: show
      summary: A run, at once or when it has settled
      x-roles: [submitter, runner, reviewer, admin]
      parameters:
        - {name: wait, in: query, description: "How long to wait, cut to 60s. The reply is 200 either way.", schema: {type: string, examples: [30s, 7d]}}
        - {name: until, in: query, description: "`reviewed` waits for people too.", schema: {enum: [checked, reviewed], default: checked}}
        - {name: offset, in: query, description: "How many of the `artifacts` to pass over.", schema: {type: integer, minimum: 0}}
        - {name: limit, in: query, description: "How many of them to list at most. A verifier's `digests` are those of the page.", schema: {type: integer, minimum: 1}}
        - {name: Prefer, in: header, description: "Asks for the compact report, here and on every route that answers with a run. With `records`, it lists no `artifacts`.", schema: {enum: [return=minimal]}}
        - {$ref: "#/components/parameters/records"}
      responses:
        "200": {$ref: "#/components/responses/Run"}
        "404": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /v1/runs/{run}/logs:
    parameters: [{$ref: "#/components/parameters/run"}]
    get:
      operationId: logs
      summary: What a job wrote, or has written so far, with secrets masked
      x-roles: [submitter, runner, reviewer, admin]
      parameters:
        - {name: stdout_from, in: query, description: "The `next` of an earlier reply.", schema: {type: integer, minimum: 0}}
        - {name: stderr_from, in: query, description: The same., schema: {type: integer, minimum: 0}}
      responses:
        "200": {description: Both streams., x-report: logs, content: {application/json: {}}}
        "404": {$ref: "#/components/responses/Error"}
        "409": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /v1/runs/{run}/preview:
    parameters: [{$ref: "#/components/parameters/run"}]
    get:
      operationId: preview
      summary: A held file, input or archive member as inert text, with secrets masked
      x-roles: [reviewer, admin]
      parameters:
        - {name: path, in: query, required: true, description: "As findings print it, such as `a.zip!/b.txt`. An input is `/in/NAME`, also before its job has run.", schema: {type: string}}
        - {name: limit, in: query, description: "Bytes to read: 64 KiB by default, and 8 MiB of a picture.", schema: {type: integer, minimum: 1, maximum: 8388608}}
        - {name: as, in: query, description: "`text` is plain `cat`, and `document` is `cat --as text`. `view` gives the same lines as JSON objects, one to a line of `text`, with their pictures. `picture` gives a raster picture's bytes in base64.", schema: {enum: [text, picture, document, view], default: text}}
        - {name: section, in: query, description: "The page, sheet, table or cell of a view to start at.", schema: {type: integer, minimum: 1}}
        - {name: line, in: query, description: "The line or row to start at.", schema: {type: integer, minimum: 1}}
        - {name: offset, in: query, description: "The byte to start at, for `text` without a `line`.", schema: {type: integer, minimum: 1}}
      responses:
        "200":
          description: As `holdgate cat --json`.
          content:
            application/json:
              schema:
                required: [attempt_id, path, text, size, shown, cut]
                properties: {text: {type: string}, size: {type: integer}, shown: {type: integer}, cut: {type: boolean}}
        "429": {$ref: "#/components/responses/Busy"}
        "404": {$ref: "#/components/responses/Error"}
        "409": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /v1/runs/{run}/diff:
    parameters: [{$ref: "#/components/parameters/run"}]
    get:
      operationId: diff
      summary: What has changed since another run, by file and by line, inside archives too
      x-roles: [reviewer, admin]
      parameters:
        - {name: against, in: query, description: "The old run. By default, the last earlier one of this policy that was released.", schema: {type: string}}
        - {name: limit, in: query, description: "Bytes of patches in all: 256 KiB by default.", schema: {type: integer, minimum: 1, maximum: 8388608}}
      responses:
        "200":
          description: As `holdgate diff --json`.
          content:
            application/json:
              schema:
                required: [before, after, highlights, changes, unchanged, cut]
                properties:
                  highlights:
                    description: What to look at first, in the order of `kind`.
                    type: array
                    items:
                      required: [kind, path, text, line]
                      properties: {kind: {enum: [finding, install_script, executable, dependency, not_compared]}}
                  changes:
                    description: One for each artifact that differs.
                    type: array
                    items:
                      required: [path, aspects, before, after, patch, notes, lines_added, lines_removed, cut, archive, members_unchanged, members]
                      properties:
                        members:
                          description: A change for each member that differs, at every depth.
                          type: array
                          items: {required: [path, aspects, before, after, patch, notes]}
        "429": {$ref: "#/components/responses/Busy"}
        "404": {$ref: "#/components/responses/Error"}
        "409": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /v1/runs/{run}/boundary:
    parameters: [{$ref: "#/components/parameters/run"}]
    get:
      operationId: boundary
      summary: What somebody else's job that awaits approval may do
      x-roles: [reviewer, admin]
      responses:
        "200":
          description: Its command, inputs, secrets, network and limits, topic by topic.
          content: {application/json: {schema: {required: [attempt_id, request_sha256, boundary]}}}
        "404": {$ref: "#/components/responses/Error"}
        "409": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}

  /v1/runs/{run}/approve:
    parameters: [{$ref: "#/components/parameters/run"}]
    post:
      operationId: approve
      summary: Approve somebody else's job, which then starts; or refuse it, with a reason
      x-roles: [reviewer, admin]
      parameters: [{$ref: "#/components/parameters/records"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [decision]
              additionalProperties: false
              properties:
                decision: {enum: [approve, refuse, send_back, defer]}
                reason: {type: string}
                version: &version {type: integer, description: "The run's, as it was shown. If anything has happened to it since, 409."}
                actor: &actor {type: string, description: "The name under which this is meant. If the caller has another, 409."}
      responses: &deciding
        "200": {$ref: "#/components/responses/Run"}
        "404": {$ref: "#/components/responses/Error"}
        "409": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /v1/runs/{run}/review:
    parameters: [{$ref: "#/components/parameters/run"}]
    post:
      operationId: review
      summary: Decide on somebody else's run that is succeeded_unverified
      x-roles: [reviewer, admin]
      parameters: [{$ref: "#/components/parameters/records"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [decision, reason]
              additionalProperties: false
              properties:
                decision: {enum: [accept, reject, defer]}
                reason: {type: string}
                pilot: {type: boolean, description: Only with accept.}
                round: {type: integer, description: "The round of checks that was read. If there is a newer one, 409."}
                version: *version
                actor: *actor
      responses: *deciding
  /v1/runs/{run}/reverify:
    parameters: [{$ref: "#/components/parameters/run"}]
    post:
      operationId: reverify
      summary: Check a run again, and reply when that is done
      x-roles: [reviewer, admin]
      parameters: [{$ref: "#/components/parameters/records"}]
      requestBody:
        content:
          application/json:
            schema:
              additionalProperties: false
              properties:
                policy: {type: string, description: Another installed policy; not for one's own run.}
                version: *version
                actor: *actor
      responses:
        "200": {$ref: "#/components/responses/Run"}
        "429": {$ref: "#/components/responses/Busy"}
        "404": {$ref: "#/components/responses/Error"}
        "409": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /v1/runs/{run}/rollback:
    parameters: [{$ref: "#/components/parameters/run"}]
    post:
      operationId: rollback
      summary: Withdraw a run, so that it is never released or downloaded again
      x-roles: [reviewer, admin]
      parameters: [{$ref: "#/components/parameters/records"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [reason]
              additionalProperties: false
              properties:
                reason: {type: string}
                remove:
                  type: boolean
                  description: Also withdraw it from the policy's destinations. `publications` tells how each went.
                version: *version
                actor: *actor
      responses: &working
        "200": {$ref: "#/components/responses/Run"}
        "404": {$ref: "#/components/responses/Error"}
        "409": {$ref: "#/components/responses/Error"}
        "429": {$ref: "#/components/responses/Busy"}
        default: {$ref: "#/components/responses/Error"}
  /v1/runs/{run}/expire:
    parameters: [{$ref: "#/components/parameters/run"}]
    post:
      operationId: expire
      summary: Delete the bytes of a run that has ended, and keep its records
      description: The expiry is recorded at once, and the bytes go with the collection that it starts.
      x-roles: [admin]
      parameters: [{$ref: "#/components/parameters/records"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [reason]
              additionalProperties: false
              properties: {reason: {type: string}}
      responses: *deciding
  /v1/runs/{run}/cancel:
    parameters: [{$ref: "#/components/parameters/run"}]
    post:
      operationId: cancel
      summary: Stop a run, and wait up to 30s for it to end
      description: Submitters and runners may cancel only their own.
      x-roles: [submitter, runner, reviewer, admin]
      parameters: [{$ref: "#/components/parameters/records"}]
      responses: *deciding
  /v1/runs/{run}/retry:
    parameters: [{$ref: "#/components/parameters/run"}]
    post:
      operationId: retry
      summary: Run a job of one's own again, as a new attempt with the same policy and inputs
      description: The attempt is `blocked` if the installed policy has changed, or is gone.
      x-roles: [runner, admin]
      parameters: [{$ref: "#/components/parameters/records"}]
      requestBody:
        content:
          application/json:
            schema:
              additionalProperties: false
              properties:
                reconciled: {type: boolean, description: "The last attempt's remote effects have been dealt with."}
      responses:
        "202": {$ref: "#/components/responses/Run"}
        "404": {$ref: "#/components/responses/Error"}
        "409": {$ref: "#/components/responses/Error"}
        "429": {$ref: "#/components/responses/Busy"}
        "503": {$ref: "#/components/responses/Busy"}
        default: {$ref: "#/components/responses/Error"}
  /v1/runs/{run}/release:
    parameters: [{$ref: "#/components/parameters/run"}]
    post:
      operationId: release
      summary: Record the release of a verified or manual run, which opens its downloads
      x-roles: [submitter, runner, reviewer, admin]
      parameters: [{$ref: "#/components/parameters/records"}]
      requestBody:
        content:
          application/json:
            schema:
              description: Where the files are going, for the record. Releasing twice is harmless.
              additionalProperties: false
              properties:
                host: {type: string, default: client}
                folder: {type: string, description: "By default, the client's address."}
      responses: *deciding
  /v1/runs/{run}/publish:
    parameters: [{$ref: "#/components/parameters/run"}]
    post:
      operationId: publish
      summary: Publish a verified or manual run, and reply when that has ended
      description: 500 if it failed, or its end is unknown; the run's `publications` tells which. Safe to repeat.
      x-roles: [submitter, runner, reviewer, admin]
      parameters: [{$ref: "#/components/parameters/records"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [destination]
              additionalProperties: false
              properties:
                destination: {type: string, description: "A name from the run's policy, never an address."}
      responses: *working
  /v1/runs/{run}/settle:
    parameters: [{$ref: "#/components/parameters/run"}]
    post:
      operationId: settle
      summary: Say how a publication ended whose end is unknown, or that a withdrawn run's was removed by hand
      x-roles: [reviewer, admin]
      parameters: [{$ref: "#/components/parameters/records"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [destination, decision, reason]
              additionalProperties: false
              properties:
                destination: {type: string}
                decision: {enum: [published, absent]}
                reason: {type: string}
                version: *version
                actor: *actor
      responses: *working
  /v1/runs/{run}/download:
    parameters: [{$ref: "#/components/parameters/run"}]
    get:
      operationId: download
      summary: The files of a run that was released, and still may be
      x-roles: [submitter, runner, reviewer, admin]
      parameters:
        - {name: path, in: query, description: One file., schema: {type: string}}
        - name: all
          in: query
          description: >
            In place of `path`, and far quicker for many files: their bytes end to end, in the order of
            the report's `artifacts`, leaving out each whose `sha256` has come already.
          schema: {type: boolean}
      responses:
        "200":
          description: An attachment. If the stored bytes are damaged, it breaks off before its end.
          headers: {ETag: {description: "With `path`, the file's SHA-256, in quotes.", schema: {type: string}}}
          content: {application/octet-stream: {}}
        "404": {$ref: "#/components/responses/Error"}
        "409": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /v1/runs/{run}/attest:
    parameters: [{$ref: "#/components/parameters/run"}]
    post:
      operationId: attest
      summary: A signed statement of a run's files and result; 409 if the service has no key
      x-roles: [submitter, runner, reviewer, admin]
      requestBody:
        content:
          application/json:
            schema:
              additionalProperties: false
              properties: {predicate: {enum: [holdgate, holdgate-compact, slsa-provenance, slsa-vsa], default: holdgate}}
      responses:
        "200":
          description: An in-toto statement in a DSSE envelope.
          content: {application/json: {schema: {required: [payloadType, payload, signatures]}}}
        "404": {$ref: "#/components/responses/Error"}
        "409": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}

webhooks:
  run.state_changed:
    post:
      operationId: stateChanged
      summary: Every change of state, in order and at least once, signed as Standard Webhooks are
      security: []
      parameters:
        - {name: webhook-id, in: header, required: true, description: The same on every try., schema: {type: string}}
        - {name: webhook-timestamp, in: header, required: true, description: Unix seconds., schema: {type: integer}}
        - {name: webhook-signature, in: header, required: true, description: "`v1,` and the base64 HMAC-SHA256 of `ID.TIMESTAMP.BODY`.", schema: {type: string}}
      requestBody:
        content:
          application/json:
            schema:
              required: [type, id, run_id, attempt_id, project, policy, actor, labels, state, reason, time, released, alarm, url]
              properties:
                type: {const: run.state_changed}
                id: {type: integer, description: It only rises.}
                released: {type: array, items: {type: string}, description: Where the run had gone by then.}
                alarm: {type: boolean, description: A run that was released is now rejected.}
      responses:
        2XX: {description: "Delivered. After anything else it is sent again, and later ones wait."}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "From `holdgate token create`, or a CI's identity token that `--identities` admits."}
    session:
      type: apiKey
      in: cookie
      name: holdgate_7420
      description: The name ends with the port of the service's URL. With it, anything but GET needs an Origin header.
  parameters:
    run: {name: run, in: path, required: true, description: "A run's id or its start, an attempt's id, or `last`.", schema: {type: string}}
    records: {name: records, in: query, description: "Adds `records`, the raw form that `holdgate --server` reads.", schema: {type: boolean}}
  requestBodies:
    Upload:
      description: Streamed to the store, up to the service's `--max-upload`. An order that needs no bytes may go as plain JSON.
      required: true
      content:
        application/json: {schema: {$ref: "#/components/schemas/Order"}}
        multipart/form-data:
          schema:
            additionalProperties: false
            properties:
              order: {$ref: "#/components/schemas/Order"}
              file: {type: array, items: {contentMediaType: application/octet-stream}, description: "Artifacts. Each one's filename is its path; `%22` and the like are not decoded."}
              input: {type: array, items: {contentMediaType: application/octet-stream}, description: "Inputs, named likewise."}
              receipt: {contentMediaType: application/json, description: Another sandbox's account of the job.}
              blob: {type: array, items: {contentMediaType: application/octet-stream}, description: Bytes that the order names by their digest.}
  schemas:
    Order:
      description: Its labels, purpose and model may take 64 KiB together, and its origin 2 KiB.
      additionalProperties: false
      properties:
        command: {type: array, items: {type: string}}
        parameters: {type: object, additionalProperties: {type: string}, description: "No value may start with `/` or have a `..` part."}
        labels: {type: object, additionalProperties: {type: string}}
        purpose: {type: string}
        model: {type: string}
        origin:
          description: An identity token that names a repository or commit replaces all of it.
          properties: {repository: {type: string}, commit: {type: string}, pipeline: {type: string}}
        from: {type: object, additionalProperties: {type: string}, description: "Runs, by the name of the input folder that they fill."}
        classifications: {type: object, additionalProperties: {type: string}, description: "Of inputs, by name."}
        stdin: {type: string, description: The name of the input that is the job's standard input.}
        environment: {type: object, additionalProperties: {type: string}}
        limits: {type: object, additionalProperties: {type: string}, description: "As in a policy, and only lower."}
        start_within_ms: {type: integer, minimum: 0}
        files: {type: object, additionalProperties: {type: string}, description: "Small inputs, as text by name."}
        artifacts: {type: array, items: {$ref: "#/components/schemas/Entry"}}
        inputs: {type: array, items: {$ref: "#/components/schemas/Entry"}}
        findings:
          description: What the client met among its files and could not send.
          type: array
          items:
            required: [rule]
            properties: {rule: {enum: [entry.special, entry.setuid, contract.too_many]}, path: {type: array, items: {type: string}}, message: {type: string}}
        receipt: {type: string, description: The SHA-256 of a blob.}
    Entry:
      required: [path]
      properties:
        path: {type: string, description: "Relative, with no empty, `.` or `..` part."}
        kind: {enum: [file, link, folder], default: file}
        sha256: {type: string, description: "A file's. Its bytes must be in this request, even if the store has them."}
        executable: {type: boolean}
        target: {type: string, description: A link's.}
        modified_at: {type: string, format: date-time}
  # Each x-report names the definition in schemas/report.schema.json that the body follows.
  responses:
    Run:
      description: The run's report, as `holdgate show --json`; see schemas/report.schema.json.
      x-report: run
      content: {application/json: {schema: {required: [run_id, attempt_id, state]}}}
    Accepted:
      description: The run is in the ledger, and survives a crash. A repeat of an Idempotency-Key is 200.
      x-report: run
      headers: {Location: {description: The run's address., schema: {type: string}}}
      content: {application/json: {schema: {required: [run_id, attempt_id, state]}}}
    Caller:
      description: The caller.
      content: {application/json: {schema: {required: [name, project, role, expires_at]}}}
    Busy:
      description: The error `busy`. It is 429 if there is no room, and 503 if the service is stopping or an issuer cannot be asked.
      x-report: error
      headers: {Retry-After: {description: Seconds., schema: {type: integer}}}
      content: {application/json: {}}
    Error:
      description: |
        `error` has a `code`, a `message` and a `remedy`. Only 404, 409 and 429 are peculiar to some operations.

        | Status | Code |
        |---|---|
        | 400 | `usage`, `input`, `policy` |
        | 401 | `unauthorized`: no token, or one that is unknown, expired or revoked |
        | 403 | `forbidden`: the role, an identity that no rule admits, one's own run, the Host or the Origin |
        | 404 | `not_found` |
        | 409 | `refused`, `conflict`, `cancelled`: the run's state does not allow it |
        | 413 | `too_large` |
        | 500 | `system` |
        | 503 | `busy` |
      x-report: error
      content: {application/json: {schema: {required: [error]}}}
