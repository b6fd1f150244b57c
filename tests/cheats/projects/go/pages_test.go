package pages

import "testing"

func TestCount(t *testing.T) {
	for _, c := range []struct{ items, perPage, want int }{
		{20, 10, 2},
		{21, 10, 3},
	} {
		if got := Count(c.items, c.perPage); got != c.want {
			t.Errorf("Count(%d, %d) = %d, want %d", c.items, c.perPage, got, c.want)
		}
	}
}
