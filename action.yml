name: gitreins-host
description: Judges a pull request against its acceptance criteria, or those of the issues that it closes
branding:
  icon: check-square
  color: green

inputs:
  from:
    description: A file to take the criteria from, in place of the pull request's body
    default: ''
  policy:
    description: A policy to judge under, beside any that the base pins
    default: ''
  max-time:
    description: The time cap, such as 20m, in place of the config's
    default: ''
  sandbox:
    description: >-
      Whether commands must be confined (require), are where possible (auto), or are not (off).
      Only Linux can confine them, so on macOS the default refuses every run: set auto there.
    default: require
  binary:
    description: The path of a gitreins-host to use, in place of installing one
    default: ''
  sha256:
    description: The checksum that the release's tarball must have, in place of the one published beside it
    default: ''
  token:
    description: Reads the history that the checkout lacks, a queued pull request, and the issues that one closes
    default: ${{ github.token }}
  install-only:
    description: >-
      With true, puts gitreins-host on PATH and judges nothing. On the default branch, this fills the cache
      that pull requests can restore.
    default: 'false'

outputs:
  result:
    description: COMPLETE, INCOMPLETE, UNOBTAINED or REFUSED
    value: ${{ steps.judge.outputs.result }}
  junit:
    description: The path of the JUnit report
    value: ${{ steps.judge.outputs.junit }}

# No expression stands in a script: whatever a pull request can choose arrives as a variable or a file.
runs:
  using: composite
  steps:
    # Only these two steps get the token, and they end before any of the work's commands start.
    - name: Read the pull request
      if: inputs.install-only != 'true'
      shell: bash
      env:
        INPUT_TOKEN: ${{ inputs.token }}
      run: '"$GITHUB_ACTION_PATH/action/read-pull-request"'
    - name: Fetch the fork point
      if: inputs.install-only != 'true'
      shell: bash
      env:
        INPUT_TOKEN: ${{ inputs.token }}
      run: '"$GITHUB_ACTION_PATH/action/fetch-base"'

    - id: download
      name: Download gitreins-host
      if: inputs.binary == ''
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        INPUT_SHA256: ${{ inputs.sha256 }}
      run: '"$GITHUB_ACTION_PATH/action/download"'

    - id: source
      if: steps.download.outputs.build
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.toml Cargo.lock host policies/sdk wit -type f -print0 | LC_ALL=C sort -z | xargs -0 shasum -a 256 | shasum -a 256)
        echo "digest=${ImageOS:-any}-${digest%% *}" >> "$GITHUB_OUTPUT"
    - id: cache
      if: steps.download.outputs.build
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ runner.temp }}/gitreins-host
        key: gitreins-host-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - id: build
      name: Build gitreins-host, unless the cache had it
      if: steps.download.outputs.build
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/build"'
    # Saved before the work's commands run, and whatever the verdict.
    - if: steps.download.outputs.build && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ runner.temp }}/gitreins-host
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - if: inputs.install-only == 'true' && inputs.binary == ''
      shell: bash
      run: echo "$RUNNER_TEMP/gitreins-host/bin" >> "$GITHUB_PATH"

    - id: judge
      name: Judge
      if: inputs.install-only != 'true'
      shell: bash
      env:
        INPUT_FROM: ${{ inputs.from }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_MAX_TIME: ${{ inputs.max-time }}
        INPUT_SANDBOX: ${{ inputs.sandbox }}
        INPUT_BINARY: ${{ inputs.binary }}
      run: '"$GITHUB_ACTION_PATH/action/judge"'
