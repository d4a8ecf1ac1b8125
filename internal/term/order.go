package term

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
	"strings"
)

// order is a stable sort of rows. Its keys lie side by side, and it keeps its
// memory between sorts: with 10,000 rows, fetching and allocating are most of a frame.
type order struct {
	keys  []sortKey
	texts []string // by row, for a sort by text
}

type sortKey struct {
	value int64
	row   int
}

func orderByRank[R any](o *order, rows []R, rank func(R) int) {
	o.keys, o.texts = o.keys[:0], o.texts[:0]
	for i, row := range rows {
		o.keys = append(o.keys, sortKey{int64(rank(row)), i})
	}
	o.sort()
}

// orderByText keys each text by the 7 bytes after the start that all of them share.
func orderByText[R any](o *order, rows []R, text func(R) string) {
	o.keys, o.texts = o.keys[:0], o.texts[:0]
	for _, row := range rows {
		o.texts = append(o.texts, text(row))
	}
	var shared string
	for i, text := range o.texts {
		if i == 0 {
			shared = text
		}
		for !strings.HasPrefix(text, shared) {
			shared = shared[:len(shared)-1]
		}
	}
	for i, text := range o.texts {
		var head [8]byte
		copy(head[1:], text[len(shared):])
		o.keys = append(o.keys, sortKey{int64(binary.BigEndian.Uint64(head[:])), i})
	}
	o.sort()
}

func (o *order) sort() {
	slices.SortFunc(o.keys, func(a, b sortKey) int {
		if by := o.compare(a, b); by != 0 {
			return by
		}
		return a.row - b.row
	})
}

func (o *order) compare(a, b sortKey) int {
	if a.value != b.value || len(o.texts) == 0 {
		return cmp.Compare(a.value, b.value)
	}
	return strings.Compare(o.texts[a.row], o.texts[b.row])
}

// indices keeps rows of one value in their own order, even when reversed.
func (o *order) indices(reversed bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		for end := len(o.keys); end > 0; {
			start := end - 1
			for start > 0 && (!reversed || o.compare(o.keys[start-1], o.keys[start]) == 0) {
				start--
			}
			for _, key := range o.keys[start:end] {
				if !yield(key.row) {
					return
				}
			}
			end = start
		}
	}
}
