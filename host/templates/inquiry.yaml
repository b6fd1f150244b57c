# `gitreins-host policy test` runs each file in this folder.
task:
  criteria:
    - app.py exists
after:
  app.py: |
    x = 1
test_command: make test
trials:
  - purpose: with no network
    exit_code: 1
expect:
  outcome: INCOMPLETE
  text: with no network, `make test` fails
