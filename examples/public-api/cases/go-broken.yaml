# Fields, methods and interfaces.
task:
  criteria:
    - the public API is unchanged
before:
  cart.go: |
    package shop
    type Cart struct{ Owner string }
    type Priced interface{ Price() int }
    func (c *Cart) Total() int { return 0 }
after:
  cart.go: |
    package shop
    type Cart struct{ owner string }
    type Priced interface{ Price() int; Unit() string }
    func (c *Cart) Total() (int, error) { return 0, nil }
expect:
  outcome: INCOMPLETE
  statuses: [FAIL]
  text: ['`Cart.Owner` is removed', '`Cart.Total` changed', '`Priced` changed']
