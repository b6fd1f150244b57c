exports.total = (items) => items.reduce((a, b) => a + b, 0);
exports.discount = (price, percent) => price - price * percent / 100;
