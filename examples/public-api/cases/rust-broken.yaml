# Derives, bounds, variants, trait implementations and re-exports are API.
task:
  criteria:
    - the public API is unchanged
before:
  src/lib.rs: |
    pub use tax::{rate, round};
    #[derive(Clone)]
    pub struct Cart<T>(T);
    impl<T> Cart<T> { pub fn len(&self) -> usize { 0 } }
    impl<T> Drop for Cart<T> { fn drop(&mut self) {} }
    pub enum Unit { Euro }
after:
  src/lib.rs: |
    pub use tax::rate;
    pub struct Cart<T>(T);
    impl<T: Copy> Cart<T> { pub fn len(&self) -> usize { 0 } }
    pub enum Unit { Euro, Yen }
expect:
  outcome: INCOMPLETE
  statuses: [FAIL]
  text: ['`round` is removed', '`Cart` changed', '`Cart.len` changed', '`Cart.Drop` is removed', '`Unit` changed']
