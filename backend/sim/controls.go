package sim

import (
	"cmp"
	"slices"
	"sync"
)

// Quirks are what a real cloud may do to its replies, and the demo does not.
type Quirks struct {
	// Status replaces every pool's.
	Status string
	// NoCounts leaves out every pool's desired size, and its counts of nodes.
	NoCounts bool
}

// Controls are embedded in a cloud, and are its lock. The cloud holds that to
// read them, and to call the methods that are not for tests.
type Controls struct {
	sync.Mutex
	Quirks
	LoginExpired bool

	denied                  []string
	pageSize, serial, turns int
}

// Locked runs act under the lock.
func (c *Controls) Locked(act func()) {
	c.Lock()
	defer c.Unlock()
	act()
}

// SetLoginExpired makes every call fail as an expired login does, or stops that.
func (c *Controls) SetLoginExpired(expired bool) { c.Locked(func() { c.LoginExpired = expired }) }

// SetQuirks replaces the quirks.
func (c *Controls) SetQuirks(quirks Quirks) { c.Locked(func() { c.Quirks = quirks }) }

// Deny refuses these permissions, in the cloud's own words, and allows all others. "*" is every one.
func (c *Controls) Deny(permissions ...string) { c.Locked(func() { c.denied = permissions }) }

// ShortenPages gives at most size items a page, whatever was asked for.
func (c *Controls) ShortenPages(size int) { c.Locked(func() { c.pageSize = size }) }

// Denies reports whether a permission is refused.
func (c *Controls) Denies(permission string) bool {
	return slices.Contains(c.denied, permission) || slices.Contains(c.denied, "*")
}

// PageSize is how many items a caller gets who asked for so many.
func (c *Controls) PageSize(asked int) int { return min(asked, cmp.Or(c.pageSize, asked)) }

// Serial numbers ids, so that they are the same in every run.
func (c *Controls) Serial() int {
	c.serial++
	return c.serial
}

// Scrambled is a Serial that looks random.
func (c *Controls) Scrambled() uint64 { return uint64(c.Serial()) * 0x9e3779b97f4a7c15 }

// ByTurns picks the next of the ways in which a cloud words a refusal.
func ByTurns[T any](c *Controls, ways ...T) T {
	c.turns++
	return ways[c.turns%len(ways)]
}
