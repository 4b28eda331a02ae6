name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: |
            3.10
            3.11
            3.12
            3.13
            3.14
      - run: python -m pip install nox uv
      - run: sudo apt-get update && sudo apt-get install -y graphviz
      - run: nox --session release
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist/
          if-no-files-found: error

  session:
    name: ${{ matrix.session }} on ${{ matrix.os }}, Python ${{ matrix.python }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - {session: interop, os: ubuntu-latest, python: "3.11"}
          - {session: oracle-server, os: ubuntu-latest, python: "3.11", java: "17"}
          - {session: oracle-flink, os: ubuntu-latest, python: "3.11", java: "17"}
          - {session: tests, os: windows-latest, python: "3.10"}
          - {session: tests, os: windows-latest, python: "3.14"}
          - {session: tests, os: macos-latest, python: "3.14"}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - if: matrix.java
        uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: ${{ matrix.java }}
      - run: python -m pip install nox uv
      - run: nox --session ${{ matrix.session }}
