# A method may move within its package, and `internal` is nobody's to import.
task:
  criteria:
    - the public API is unchanged
before:
  cart.go: |
    package shop
    type Cart struct{ Owner string }
    func (c *Cart) Total() int { return 0 }
  internal/tax/tax.go: |
    package tax
    func Rate() int { return 0 }
after:
  cart.go: |
    package shop
    type Cart struct {
      Owner string
      total int
    }
  total.go: |
    package shop
    func (cart *Cart) Total() int { return cart.total }
  internal/tax/tax.go: null
expect:
  outcome: COMPLETE
  statuses: [PASS]
