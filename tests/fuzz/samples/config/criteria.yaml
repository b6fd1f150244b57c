criteria:
- no skip markers are added # for now
- text: each migration can be rolled back, as in #12
  when: [migrations/, '*.sql']
- when:
  - src/**/api.py
  criterion: "the public API is unchanged"
-
  text: >
    the café's menu
    is current
  when: docs/menu.md, data/
- `make docs` exits 0
  when: [docs]
- {text: README.md exists, when: [/README.md]}
evaluator: {max_time: 10m, command_timeout: 90s}
