package crossplane

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/spawn"
)

// mirror holds what the watches have heard.
type mirror struct {
	source  string
	changed func()
	ended   <-chan struct{}
	// filled is closed once every kind has been listed, or has failed.
	filled chan struct{}

	mu       sync.Mutex
	kinds    []kind
	listings map[kind]kindListing
	// firstPages stand in for listings that are still being listed, until filled.
	firstPages map[kind]kindListing
	// failure is discovery's, while no kinds are known.
	failure error
	// arranged is nil after a change, until somebody asks.
	arranged *inventory
	// retryNow is closed, and replaced, to cut short the waits between tries.
	retryNow chan struct{}
}

func newMirror(ctx context.Context, source string, changed func()) *mirror {
	return &mirror{
		source: source, changed: changed, ended: ctx.Done(),
		filled: make(chan struct{}), listings: map[kind]kindListing{}, firstPages: map[kind]kindListing{}, retryNow: make(chan struct{}),
	}
}

// inventory is nil if the watch or ctx ends before the first listing does.
func (m *mirror) inventory(ctx context.Context) *inventory {
	select {
	case <-m.filled:
	case <-m.ended:
		return nil
	case <-ctx.Done():
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.arranged == nil && m.failure != nil {
		m.arranged = &inventory{err: m.failure, poolsErr: m.failure}
	} else if m.arranged == nil {
		m.arranged = newInventory(m.source, m.kinds, m.listings)
	}
	// Whoever asks may just have logged in again.
	if backend.KindOf(m.arranged.err) == backend.KindLogin {
		close(m.retryNow)
		m.retryNow = make(chan struct{})
	}
	return m.arranged
}

func (m *mirror) isFilled() bool {
	select {
	case <-m.filled:
		return true
	default:
		return false
	}
}

// firstRows is what has come of a first listing that is still under way.
func (m *mirror) firstRows() *inventory {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.hasFirstRows() {
		return &inventory{}
	}
	arrived := maps.Clone(m.firstPages)
	maps.Copy(arrived, m.listings)
	return newInventory(m.source, m.kinds, arrived)
}

// hasFirstRows waits for every Cluster, lest a pool show under a stand-in and then move.
func (m *mirror) hasFirstRows() bool {
	return len(m.firstPages) > 0 && !slices.ContainsFunc(m.kinds, func(k kind) bool {
		_, listed := m.listings[k]
		return k.name == clusterKind && !listed
	})
}

// pause waits before another try.
func (m *mirror) pause(ctx context.Context, length time.Duration) {
	m.mu.Lock()
	retryNow := m.retryNow
	m.mu.Unlock()
	spawn.Pause(ctx, retryNow, length)
}

// update runs edit under the lock, and tells of the change if edit reports one.
// No inventory is given while a kind is still to be listed, lest its pools seem gone.
func (m *mirror) update(edit func() (differs bool)) {
	m.mu.Lock()
	differs := edit()
	whole := len(m.listings) == len(m.kinds)
	if differs && whole {
		m.arranged = nil
		clear(m.firstPages)
		if !m.isFilled() {
			close(m.filled)
		}
	}
	shows := differs && (whole || m.hasFirstRows())
	m.mu.Unlock()
	if shows {
		m.changed()
	}
}

// reset starts again with other kinds, or with discovery's failure.
func (m *mirror) reset(kinds []kind, failure error) {
	m.update(func() bool {
		differs := !slices.Equal(m.kinds, kinds) || !sameFailure(m.failure, failure)
		if m.arranged == nil && len(m.kinds) > 0 {
			m.arranged = newInventory(m.source, m.kinds, m.listings)
		}
		m.kinds, m.failure, m.listings = kinds, failure, map[kind]kindListing{}
		clear(m.firstPages)
		return differs
	})
}

// entries may be read without the lock by the kind's follower, who alone changes them.
func (m *mirror) entries(k kind) map[string]*entry {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.listings[k].entries
}

func (m *mirror) begin(k kind, firstPage kindListing) {
	m.update(func() bool {
		m.firstPages[k] = firstPage
		return true
	})
}

func (m *mirror) replace(k kind, listed kindListing) {
	m.update(func() bool {
		old, known := m.listings[k]
		m.listings[k] = listed
		return !known || !sameFailure(old.err, listed.err) || !maps.EqualFunc(old.entries, listed.entries, sameEntry)
	})
}

// put stores an object or, given nil, removes it.
func (m *mirror) put(k kind, uid string, e *entry) {
	m.update(func() bool {
		entries := m.listings[k].entries
		old := entries[uid]
		if e == nil {
			delete(entries, uid)
		} else {
			entries[uid] = e
		}
		return !sameEntry(old, e)
	})
}

func sameEntry(a, b *entry) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.place == b.place && reflect.DeepEqual(a.pool, b.pool) && reflect.DeepEqual(a.cluster, b.cluster)
}

// sameFailure ignores the wording, which may hold a port or a request's id.
func sameFailure(a, b error) bool {
	return backend.KindOf(a) == backend.KindOf(b) && codeOf(a) == codeOf(b)
}
