# What cannot be read is no pass.
task:
  criteria:
    - the public API is unchanged
before:
  Cart.java: public class Cart {}
  base.py: |
    class _Base:
        def total(self, tax): ...
    class Cart(_Base): ...
  broken.py: 'def total(): ...'
  moved.py: 'def total(): ...'
  point.py: Point = namedtuple("Point", "x y")
  src/lib.rs: define!(Cart);
after:
  Cart.java: public class Cart { }
  base.py: |
    class _Base:
        def total(self): ...
    class Cart(_Base): ...
  broken.py: 'def total(: ...'
  moved.py: from .cart import total
  point.py: Point = namedtuple("Point", "x")
  src/lib.rs: define!(Basket);
expect:
  outcome: UNOBTAINED
  statuses: [UNVERIFIED]
  text:
    - 'Cart.java cannot be read on the base: there is no grammar'
    - '`_Base.total`, which public code names, changed'
    - 'broken.py cannot be read: it does not parse'
    - '`total` is now defined elsewhere'
    - '`Point` changed its value'
    - 'src/lib.rs: code outside its definitions changed'
