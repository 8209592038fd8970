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
  ci:
    uses: ./.github/workflows/ci.yml

  linux:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    # The build runs libhs to compile the rules, so it cannot be a cross-compile.
    runs-on: ${{ matrix.runner }}
    container: rust:1-bookworm
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: apt-get update && apt-get install --yes python3-venv
      - name: Build Vectorscan, as Debian's is faulty and Hyperscan is for x86 alone
        if: runner.arch == 'ARM64'
        run: |
          apt-get install --yes cmake libboost-dev ragel
          scripts/build-libhs /usr/local
          ldconfig
      - run: scripts/build-wheel
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.runner }}
          path: dist

  macos:
    strategy:
      matrix:
        runner: [macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    env:
      MACOSX_DEPLOYMENT_TARGET: "12.0"
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Build Vectorscan, as Homebrew's needs the runner's version of macOS
        run: |
          brew install boost cmake pkgconf ragel
          scripts/build-libhs "$RUNNER_TEMP/libhs"
      - run: PKG_CONFIG_PATH="$RUNNER_TEMP/libhs/lib/pkgconfig" scripts/build-wheel
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.runner }}
          path: dist

  windows:
    runs-on: windows-2025
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: FIREWALL_SDK_ENGINE=portable python -m pip wheel --no-deps --wheel-dir dist .
      - uses: actions/upload-artifact@v6
        with:
          name: windows-2025
          path: dist

  sdist:
    runs-on: ubuntu-24.04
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
      - uses: actions/upload-artifact@v6
        with:
          name: sdist
          path: dist

  # On new machines, which have no libhs but the wheel's.
  test:
    needs: [linux, macos, windows]
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.x"]
        platform:
          - { runner: ubuntu-24.04, engine: hyperscan }
          - { runner: ubuntu-24.04-arm, engine: vectorscan }
          - { runner: macos-15, engine: vectorscan }
          - { runner: macos-15-intel, engine: vectorscan }
          - { runner: windows-2025, engine: portable }
    runs-on: ${{ matrix.platform.runner }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/download-artifact@v7
        with:
          name: ${{ matrix.platform.runner }}
          path: dist
      - run: python -m pip install dist/*.whl pytest pytest-asyncio
      - name: Check the wheel, and hold its engine to the portable engine's verdicts
        run: |
          python .ci/check_install.py ${{ matrix.platform.engine }} --wheel dist/*.whl > verdicts
          FIREWALL_SDK_ENGINE=portable python .ci/check_install.py portable | cmp - verdicts
      - run: python -m pytest tests/core tests/firewall_sdk tests/rules tests/cli

  publish:
    if: github.event_name == 'push'
    needs: [ci, sdist, test]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - name: Check that the tag names this version
        run: ls "dist/agenthacker-${GITHUB_REF_NAME#v}.tar.gz"
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
