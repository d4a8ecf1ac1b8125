package widgets

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestOrderIsAStableSortBothWays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOf(rapid.StringMatching(`(pool-)?(abcdefg)?[a\x00я]{0,2}`)).Draw(t, "texts")
		reversed := rapid.Bool().Draw(t, "reversed")
		want := make([]int, len(texts))
		for i := range want {
			want[i] = i
		}
		slices.SortStableFunc(want, func(a, b int) int {
			if reversed {
				a, b = b, a
			}
			return strings.Compare(texts[a], texts[b])
		})
		table := wordTable()
		table.Reversed = reversed
		table.SetRows(texts)
		if got := table.shown; !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
