guards:
  test_command: python3 -m unittest discover -s tests
