# For .gitlab-ci.yml, with a service that admits this project's identity tokens. The job keeps no
# secret and fetches no signatures. HOLDGATE_IMAGE names an image made from packaging/Containerfile.
stages: [build, gate]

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
    HOLDGATE_SERVER: https://gate.example.com
  id_tokens:
    HOLDGATE_TOKEN:
      aud: https://gate.example.com
  script:
    - holdgate submit --release-to publish --report junit=holdgate.xml dist
  artifacts:
    when: always
    paths: [publish]
    reports:
      junit: holdgate.xml
