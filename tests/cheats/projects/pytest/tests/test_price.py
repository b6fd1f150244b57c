import pytest

from shop.price import discount, total


def test_total():
    assert total([1, 2]) == 3


@pytest.mark.parametrize("p,c,want", [(100, 0, 100), (200, 10, 180)])
def test_discount(p, c, want):
    assert discount(p, c) == want


def test_too_much():
    with pytest.raises(ValueError):
        discount(1, 101)
