# What is not exported may change, and so may the way in which a name is exported.
task:
  criteria:
    - the public API is unchanged
before:
  cart.ts: |
    function round(n: number) { return n; }
    export function total(prices: number[]): number { return round(0); }
    export class Cart { private cache = 0; }
  old.js: |
    function parse(text) { return 1; }
    module.exports = { parse };
after:
  cart.ts: |
    function round(n: number, digits: number) { return n }
    function total(prices: number[]): number { return round(0, 2) }
    export class Cart { #cache = 0 }
    export { total }
  old.js: |
    function parse(text) { return 2; }
    const print = (tree) => '';
    module.exports = { parse, print };
expect:
  outcome: COMPLETE
  statuses: [PASS]
