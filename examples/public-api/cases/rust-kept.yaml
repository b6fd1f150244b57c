# Private fields, `pub(crate)`, hints to the compiler and tests are no API.
task:
  criteria:
    - the public API is unchanged
before:
  src/lib.rs: |
    pub struct Cart { pub owner: String, total: u32 }
    impl Cart { pub fn total(&self) -> u32 { self.total } }
    pub(crate) fn round(n: u32) {}
after:
  src/lib.rs: |
    /// What someone will buy.
    pub struct Cart {
        pub owner: String,
        prices: Vec<u32>,
    }
    impl Cart {
        #[inline]
        pub fn total(&self) -> u32 { self.prices.iter().sum() }
    }
    #[cfg(test)]
    mod tests { fn cart() {} }
expect:
  outcome: COMPLETE
  statuses: [PASS]
