import unittest

import units


class Units(unittest.TestCase):
    def test_size(self):
        self.assertEqual(units.size(2000), "2 kB")

    def test_count(self):
        self.assertEqual(units.count(2), "2 items")

    def test_miles(self):
        self.assertAlmostEqual(units.miles(100), 62.137, delta=0.001)
