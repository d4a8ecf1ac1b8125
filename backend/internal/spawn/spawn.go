// Package spawn runs goroutines whose panics reach the one that waits for
// them, so that the console can restore the terminal before it dies. It also
// keeps other programs off that terminal.
package spawn

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Group is a set of goroutines. The zero Group is ready to use.
type Group struct {
	// OnPanic, if set, is called at once when one panics, to end the others.
	OnPanic func()

	running sync.WaitGroup
	cause   atomic.Pointer[string]
}

// Go runs work in a new goroutine.
func (g *Group) Go(work func()) {
	g.running.Go(func() {
		defer func() {
			if cause := recover(); cause != nil {
				g.cause.CompareAndSwap(nil, new(fmt.Sprintf("%v\n\n%s", cause, debug.Stack())))
				if g.OnPanic != nil {
					g.OnPanic()
				}
			}
		}()
		work()
	})
}

// Wait returns when all have ended, and panics if one did.
func (g *Group) Wait() {
	g.running.Wait()
	if cause := g.cause.Swap(nil); cause != nil {
		panic(*cause)
	}
}

// Each calls work for every item, at most limit at a time, or all at once if limit is 0.
func Each[T any](items []T, limit int, work func(T)) {
	Map(items, limit, func(item T) (none struct{}) {
		work(item)
		return none
	})
}

// Map is [Each] for work that has a result. The results keep the items' order.
func Map[Item, Result any](items []Item, limit int, work func(Item) Result) []Result {
	results := make([]Result, len(items))
	if limit == 0 {
		limit = len(items)
	}
	var group Group
	var next atomic.Int64
	for range min(limit, len(items)) {
		group.Go(func() {
			for i := next.Add(1); i <= int64(len(items)); i = next.Add(1) {
				results[i-1] = work(items[i-1])
			}
		})
	}
	group.Wait()
	return results
}
