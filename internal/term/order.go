package term

import (
	"iter"
	"slices"
)

// order is a stable sort of rows, as a chain of those with each value.
type order struct {
	first []int // of each chain, by ascending value
	next  []int // by row; -1 ends a chain
}

// orderBy compares only the distinct values, of which most columns have few.
func orderBy[R any, V comparable](rows []R, valueOf func(R) V, compare func(a, b V) int) order {
	// A loop that does nothing else lets the processor fetch many rows at once.
	values := make([]V, len(rows))
	for i, row := range rows {
		values[i] = valueOf(row)
	}
	o, lastWith := order{next: make([]int, len(rows))}, make(map[V]int, len(rows))
	for i, value := range values {
		if last, seen := lastWith[value]; seen {
			o.next[last] = i
		} else {
			o.first = append(o.first, i)
		}
		lastWith[value], o.next[i] = i, -1
	}
	slices.SortFunc(o.first, func(a, b int) int { return compare(values[a], values[b]) })
	return o
}

// indices keeps rows of one value in their own order, even when reversed.
func (o order) indices(reversed bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		for chain := range o.first {
			if reversed {
				chain = len(o.first) - 1 - chain
			}
			for i := o.first[chain]; i >= 0; i = o.next[i] {
				if !yield(i) {
					return
				}
			}
		}
	}
}
