name: gitreins-host
description: Judges a pull request against the acceptance criteria in its body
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
    description: Whether commands must be confined (require), are where possible (auto), or are not (off)
    default: require
  binary:
    description: The path of a gitreins-host to use, in place of installing one
    default: ''
  sha256:
    description: The checksum that the release's tarball must have, in place of the one published beside it
    default: ''
  token:
    description: Reads the repository's history, if the checkout lacks it
    default: ${{ github.token }}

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
    - name: Fetch the fork point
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
        echo "digest=${digest%% *}" >> "$GITHUB_OUTPUT"
    - id: cache
      if: steps.download.outputs.build
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/gitreins-host
        key: gitreins-host-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - name: Build gitreins-host
      if: steps.download.outputs.build && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      # Away from the checkout, whose toolchain file and cargo settings must have no say in the judge.
      working-directory: ${{ github.action_path }}
      run: cargo install --locked --path host --root "$RUNNER_TEMP/gitreins-host" --target-dir "$RUNNER_TEMP/gitreins-host-build"
    # Saved before the work's commands run, and whatever the verdict.
    - if: steps.download.outputs.build && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/gitreins-host
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - id: judge
      name: Judge
      shell: bash
      env:
        INPUT_FROM: ${{ inputs.from }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_MAX_TIME: ${{ inputs.max-time }}
        INPUT_SANDBOX: ${{ inputs.sandbox }}
        INPUT_BINARY: ${{ inputs.binary }}
      run: '"$GITHUB_ACTION_PATH/action/judge"'
