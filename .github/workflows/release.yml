# A tag vVERSION releases a wheel and a tarball for each platform. A run by hand only builds and tries them.
name: Release
on:
  push:
    tags: ['v[0-9]*']
  workflow_dispatch:
permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      RUSTUP_TOOLCHAIN: '1.95'
    steps:
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Refuse bundled policies that are older than their sources
        run: shasum -a 256 --check --quiet host/bundled/sources.sha256
      - run: host/packaging/build
      - name: Run the example from the wheel
        run: |
          python3 -m venv "$RUNNER_TEMP/wheel"
          "$RUNNER_TEMP/wheel/bin/pip" install --no-index target/dist/*.whl
          GITREINS_HOST=$RUNNER_TEMP/wheel/bin/gitreins-host examples/quickstart/run
      - name: Run the example from the tarball
        run: |
          tar -xzf target/dist/*.tar.gz --strip-components 1 -C "$RUNNER_TEMP"
          GITREINS_HOST=$RUNNER_TEMP/gitreins-host examples/quickstart/run
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: ${{ matrix.runner }}
          path: target/dist/*
          if-no-files-found: error

  release:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true
      - name: Check that the tag is the version
        run: ls ./*-"$GITHUB_REF_NAME".tar.gz
      # By this file the GitHub Action knows whether a commit that a workflow pins is the released one.
      - run: echo "$GITHUB_SHA" >commit.txt
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
