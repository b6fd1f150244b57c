# `standard` judges the other criteria, and a longer sentence is the model's.
task:
  criteria:
    - The public API is unchanged.
    - scripts/seed.py exists
    - the public API is unchanged, and seeding takes no count
settings:
  private: [scripts]
before:
  scripts/seed.py: 'def seed(count): ...'
after:
  scripts/seed.py: 'def seed(): ...'
replies:
  - '{"items": [{"criterion": 3, "detail": "scripts/seed.py:1 has `def seed()`", "status": "PASS"}]}'
expect:
  outcome: COMPLETE
  statuses: [PASS, PASS, PASS]
