def size(n):
    return f"{n // 1000} kB"


def count(n):
    return f"{n} items"


def miles(kilometres):
    return kilometres / 1.609344
