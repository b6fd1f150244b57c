# Bodies, layout, private names and additions leave the API as it was.
task:
  criteria:
    - the public API is unchanged
before:
  cart.py: |
    LIMIT = 3

    class Cart:
        def __init__(self, owner):
            self.owner = owner

        def total(self, *, unit='EUR'):
            return self._sum(0)

        def _sum(self, start): ...
  tests/test_cart.py: |
    def test_total(): ...
after:
  cart.py: |
    LIMIT = 4

    class Cart:
        """What someone will buy."""

        def __init__(self, owner):
            self.owner = owner
            self._cache = None

        def total(
            self,
            *,
            unit="EUR",  # ISO 4217
        ):
            return 0

        def clear(self): ...
  tests/test_cart.py: |
    def test_sum(): ...
expect:
  outcome: COMPLETE
  statuses: [PASS]
  text: 'cart.py: `Cart.clear` is added'
