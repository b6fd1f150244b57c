# Modules, CommonJS and types.
task:
  criteria:
    - the public API is unchanged
before:
  cart.ts: |
    export interface Priced { price: number }
    export const total = (items: Priced[]) => 0;
    export function clear() {}
  old.js: |
    function parse(text, strict) {}
    module.exports = { parse };
after:
  cart.ts: |
    export interface Priced { price: number; unit: string }
    export const total = async (items: Priced[]) => 0;
    function clear() {}
  old.js: |
    function parse(text) {}
    module.exports = { parse };
expect:
  outcome: INCOMPLETE
  statuses: [FAIL]
  text: ['`Priced` changed', '`total` changed', '`clear` is no longer public', 'old.js: `parse` changed']
