# For .gitlab-ci.yml. HOLDGATE_IMAGE names an image made from packaging/Containerfile.
stages: [build, gate, publish]

build:
  stage: build
  script: make dist
  artifacts:
    paths: [dist]

gate:
  stage: gate
  image:
    name: $HOLDGATE_IMAGE
    entrypoint: [""]
  variables:
    HOLDGATE_SIGNATURES: $CI_PROJECT_DIR/.signatures
  cache:
    key: holdgate-signatures
    paths: [.signatures]
    when: always
  script:
    - mkdir -p "$HOLDGATE_SIGNATURES"
    - echo "DatabaseMirror database.clamav.net" > /tmp/freshclam.conf
    - echo "DatabaseDirectory $HOLDGATE_SIGNATURES" >> /tmp/freshclam.conf
    # If this fails, the cached signatures serve until they are too old. Then the gate holds the run.
    - freshclam --config-file /tmp/freshclam.conf || true
    - holdgate submit --policy policy.yaml --release-to publish
      --report junit=holdgate.xml --report html=holdgate.html dist
  artifacts:
    when: always
    paths: [publish, holdgate.html]
    reports:
      junit: holdgate.xml

publish:
  stage: publish
  # Only what was released, never dist itself.
  dependencies: [gate]
  script: make upload FROM=publish
