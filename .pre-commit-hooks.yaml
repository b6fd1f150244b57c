- id: gitreins-host-guard
  name: gitreins-host guard
  description: Checks the staged change for secrets, lint and failing tests, with the gitreins-host on PATH.
  entry: gitreins-host guard
  language: system
  pass_filenames: false
  # A commit that only deletes files can break the tests too.
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
