# A tag publishes to a GitHub release. A run by hand builds and tests, and publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  checks:
    strategy:
      matrix:
        release: [false, true]
    uses: ./.github/workflows/ci.yml
    with:
      release: ${{ matrix.release }}

  sdist:
    needs: checks
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pipx run maturin sdist --out dist
      - name: Install it where there is no libhs
        run: |
          python -m pip install dist/*.tar.gz
          python .ci/check_install.py portable > /dev/null
      - name: Open the release, if the tag names this version
        if: github.event_name == 'push'
        run: |
          gh release create "$GITHUB_REF_NAME" "dist/agenthacker-${GITHUB_REF_NAME#v}.tar.gz" \
            --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}

  # Each platform adds its wheel to the release by itself, so that none holds up another.
  wheel:
    needs: sdist
    strategy:
      fail-fast: false
      matrix:
        include:
          # AlmaLinux 8 has glibc 2.28.
          - { runner: ubuntu-24.04, container: "almalinux:8", engine: vectorscan }
          - { runner: ubuntu-24.04-arm, container: "almalinux:8", engine: vectorscan }
          - { runner: macos-15, container: "", engine: vectorscan }
          - { runner: macos-15-intel, container: "", engine: vectorscan }
          - { runner: windows-2025, container: "", engine: portable }
    permissions:
      contents: write
    uses: ./.github/workflows/wheel.yml
    with:
      runner: ${{ matrix.runner }}
      container: ${{ matrix.container }}
      engine: ${{ matrix.engine }}
