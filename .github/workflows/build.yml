name: Test and build

on:
  workflow_dispatch:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, windows-2025, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - name: Run the tests and the static checks
        if: runner.os == 'Linux'
        run: sh .ci/run
      - name: Run the tests
        if: runner.os != 'Linux'
        run: python packaging/bootstrap.py test -q

  build:
    if: github.event_name == 'workflow_dispatch' || github.ref_type == 'tag'
    strategy:
      fail-fast: false
      matrix:
        # The Linux and macOS apps need at least the OS version on which they were built.
        runner: [ubuntu-24.04, windows-2025, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - name: Install Qt's system libraries and torch's CPU build
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          python -c "from gui.system_libraries import find_missing_packages; print(*find_missing_packages())" |
            xargs sudo apt-get install -y xvfb
          pip install torch torchvision --index-url https://download.pytorch.org/whl/cpu
      - name: Install Inno Setup
        if: runner.os == 'Windows'
        run: choco install innosetup --no-progress
      - run: pip install ".[bundle]"
      - run: python packaging/build.py
      - run: python packaging/smoke_test.py app
      - run: python packaging/smoke_test.py wheel
      - run: python packaging/smoke_test.py git
      - uses: actions/upload-artifact@v7
        with:
          name: likeness-${{ matrix.runner }}
          path: dist/likeness-*
          if-no-files-found: error
