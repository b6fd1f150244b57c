def total(items):
    return sum(items)


def discount(price, percent):
    if percent > 100:
        raise ValueError("percent")
    return price - price * percent / 100
