const assert = require('node:assert');
const { total, discount } = require('../src/price');
test('total', () => {
  assert.equal(total([1, 2]), 3);
});
test('discount', () => {
  assert.equal(discount(200, 10), 180);
});
