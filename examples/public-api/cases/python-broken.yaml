# A FAIL names each definition, and a deleted file loses all of its own.
task:
  criteria:
    - the public API is unchanged
before:
  shop/__init__.py: |
    from .cart import Cart, total
  shop/cart.py: |
    class Cart:
        def __init__(self):
            self.items = []

    def total(cart, *, tax=0): ...
  shop/tax.py: |
    def rate(): ...
after:
  shop/__init__.py: |
    from .cart import Cart
  shop/cart.py: |
    class Cart:
        def __init__(self):
            self._items = []

    def total(cart, tax=0): ...
  shop/tax.py: null
expect:
  outcome: INCOMPLETE
  statuses: [FAIL]
  text:
    - 'shop/__init__.py: `total` is removed'
    - '`Cart.items` is removed'
    - '`total` changed from `def total(cart, *, tax=0): …` to `def total(cart, tax=0): …`'
    - 'shop/tax.py: `rate` is removed'
