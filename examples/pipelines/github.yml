# For .github/workflows/. Change OWNER to where your copy of Holdgate is, and pin it by commit.
name: Release
on: push

permissions:
  contents: read
  security-events: write

jobs:
  release:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: make dist

      - id: gate
        uses: OWNER/holdgate@main
        with:
          paths: dist
          policy: policy.yaml
          release-to: publish

      # A refusal fails the job, and that is when its findings matter most.
      - if: ${{ !cancelled() && steps.gate.outputs.sarif }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.gate.outputs.sarif }}
          category: holdgate

      # Publish what was released, never dist itself.
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: publish
          include-hidden-files: true
