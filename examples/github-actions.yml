# Judges each task of a pull request in a job of its own, and shares the runs through the repository.
#
# Copy this file to .github/workflows/, put the repository of gitreins-host and a full commit id in the place of
# OWNER/gitreins-host@COMMIT, and set, under the repository's Actions settings:
#   variables  GITREINS_LLM_BASE_URL, GITREINS_LLM_MODEL
#   secret     GITREINS_LLM_API_KEY
# The tasks come from .gitreins/tasks.yaml, as the base branch has it, so merge a task before its work
# (`git add -f` if the file is ignored).
name: Judge

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  # A pull request can restore only its own caches and its base branch's.
  fill-the-cache:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/gitreins-host@COMMIT
        with:
          install-only: true

  judge:
    # A pull request from a fork gets neither the key nor a token that can push.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: write # `sync` pushes one ref
    strategy:
      fail-fast: false
      matrix:
        task: [login-form, rate-limit] # ids in .gitreins/tasks.yaml
    env:
      TASK: ${{ matrix.task }}
    steps:
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
        with:
          # The head commit, unlike the temporary merge, is one that other clones can replay against.
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          # The judge runs the work's own commands, which must not find a token in .git/config.
          persist-credentials: false
      - uses: OWNER/gitreins-host@COMMIT
        with:
          install-only: true

      # Install here whatever the project's tests need.

      - name: Judge
        env:
          BASE: origin/${{ github.base_ref }}
          GITREINS_LLM_BASE_URL: ${{ vars.GITREINS_LLM_BASE_URL }}
          GITREINS_LLM_MODEL: ${{ vars.GITREINS_LLM_MODEL }}
          GITREINS_LLM_API_KEY: ${{ secrets.GITREINS_LLM_API_KEY }}
        run: |
          # The base supplies the pinned policies and the guards, so the branch must be up to date with it.
          if ! git merge-base --is-ancestor "$BASE" HEAD; then
            echo "::error::Merge or rebase on $BASE first."
            exit 1
          fi
          # The criteria come from the base too, so that the pull request cannot rewrite them.
          git show "$BASE:.gitreins/tasks.yaml" > .gitreins/tasks.yaml
          gitreins-host judge "$TASK" --base "$BASE" --max-time 30m --sandbox require \
            --junit "$RUNNER_TEMP/junit.xml" --markdown "$RUNNER_TEMP/verdict.md"

      - name: Show the verdict
        if: ${{ !cancelled() }}
        run: if [ -f "$RUNNER_TEMP/verdict.md" ]; then cat "$RUNNER_TEMP/verdict.md" >> "$GITHUB_STEP_SUMMARY"; fi
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: junit-${{ strategy.job-index }}
          path: ${{ runner.temp }}/junit.xml
          if-no-files-found: ignore
      - name: Share the run
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          gitreins-host sync
