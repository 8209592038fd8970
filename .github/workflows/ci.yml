name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
    inputs:
      release:
        description: Run the slow checks, in place of the usual ones
        type: boolean

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          # pip cannot install from the git URL of a shallow clone.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: rustup toolchain install stable --component clippy,rustfmt
      - run: bash .ci/run ${{ inputs.release && 'release' || '' }}
