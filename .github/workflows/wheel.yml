# Builds one platform's wheel, tests it, and for a tag adds it to the release.
name: Wheel

on:
  workflow_call:
    inputs:
      runner:
        type: string
        required: true
      container:
        description: The image to build in, on Linux
        type: string
      engine:
        description: The engine that the wheel must use
        type: string
        required: true

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    # The build runs libhs to compile the rules, so it cannot be a cross-compile.
    runs-on: ${{ inputs.runner }}
    container: ${{ inputs.container }}
    timeout-minutes: 90
    env:
      MACOSX_DEPLOYMENT_TARGET: "12.0"
    steps:
      - name: Install the compilers
        if: runner.os == 'Linux'
        run: |
          dnf install -y epel-release
          dnf install -y --enablerepo powertools boost-devel cmake gcc gcc-toolset-13-gcc-c++ \
            git make perl-Digest-SHA pkgconf-pkg-config python3.11 python3.11-pip ragel tar \
            util-linux which
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: dtolnay/rust-toolchain@stable
      - uses: actions/setup-python@v6
        if: runner.os != 'Linux'
        with:
          python-version: "3.11"

      # A distribution's libhs is faulty or needs a newer glibc.
      - name: Build for Linux
        if: runner.os == 'Linux'
        run: |
          export PATH=/opt/rh/gcc-toolset-13/root/usr/bin:$PATH PYTHON=python3.11
          export PKG_CONFIG_PATH=/usr/local/lib/pkgconfig LD_LIBRARY_PATH=/usr/local/lib
          scripts/build-libhs /usr/local
          scripts/build-wheel --compatibility manylinux_2_28

      # Homebrew's libhs needs the runner's version of macOS, and it has no packages for Intel.
      - uses: mamba-org/setup-micromamba@v2
        if: runner.os == 'macOS'
        with:
          environment-name: tools
          create-args: --channel conda-forge cmake libboost-headers pkg-config ragel
          init-shell: none
      - name: Build for macOS
        if: runner.os == 'macOS'
        run: |
          export CMAKE_PREFIX_PATH=$MAMBA_ROOT_PREFIX/envs/tools
          export PATH=$PATH:$CMAKE_PREFIX_PATH/bin PKG_CONFIG_PATH=$RUNNER_TEMP/libhs/lib/pkgconfig
          scripts/build-libhs "$RUNNER_TEMP/libhs"
          scripts/build-wheel

      - name: Build for Windows
        if: runner.os == 'Windows'
        run: FIREWALL_SDK_ENGINE=portable python -m pip wheel --no-deps --wheel-dir dist .

      - uses: actions/upload-artifact@v6
        with:
          name: ${{ inputs.runner }}
          path: dist

  # On new machines, which have no libhs but the wheel's.
  test:
    needs: build
    strategy:
      matrix:
        python: ["3.11", "3.x"]
    runs-on: ${{ inputs.runner }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/download-artifact@v7
        with:
          name: ${{ inputs.runner }}
          path: dist
      - run: python -m pip install dist/*.whl pytest pytest-asyncio
      - name: Check the wheel, and hold its engine to the portable engine's verdicts
        run: |
          python .ci/check_install.py ${{ inputs.engine }} --wheel dist/*.whl > verdicts
          FIREWALL_SDK_ENGINE=portable python .ci/check_install.py portable | cmp - verdicts
      - run: python -m pytest tests/core tests/firewall_sdk tests/rules tests/cli

  publish:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: ${{ inputs.runner }}
          path: dist
      - run: gh release upload "$GITHUB_REF_NAME" dist/*.whl --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
