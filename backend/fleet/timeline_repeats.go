package fleet

import (
	"regexp"
	"time"

	"pooldeck/backend"
)

// Repeats are entries that say much the same of one pool, newest first. There is at least one.
type Repeats []*Entry

// Began is the time of the earliest.
func (r Repeats) Began() time.Time { return r[len(r)-1].At }

// serial is a word, such as an instance's id or a node's name, that differs between repeats.
var serial = regexp.MustCompile(`\S*\d\S{6,}`)

// Fold keeps a cloud that retries, or a pool that grows by fifty, from burying the rest.
func Fold(entries []Entry) (folded []Repeats) {
	type likeness struct {
		pool                     *backend.Pool
		origin, status, by, what string
	}
	seen := map[likeness]int{}
	for i := range entries {
		entry := &entries[i]
		if entry.From == FromCloud && entry.Task == "" && !entry.Desired.Known || entry.From == FromNode {
			like := likeness{pool: entry.Pool, origin: entry.Origin, status: entry.Status, by: entry.By}
			if entry.From == FromCloud {
				like.what = serial.ReplaceAllString(entry.Summary, "")
			}
			if j, repeats := seen[like]; repeats {
				folded[j] = append(folded[j], entry)
				continue
			}
			seen[like] = len(folded)
		}
		folded = append(folded, Repeats{entry})
	}
	return folded
}
