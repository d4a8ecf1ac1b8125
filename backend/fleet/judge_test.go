package fleet

import (
	"testing"

	"pooldeck/backend"
	"pooldeck/backend/filter"
)

func TestAFilterHidesNothingThatWasNotRead(t *testing.T) {
	down := backend.Errorf(backend.KindUnreachable, "no answer")
	spoilers := map[string]func(*backend.Pool){
		"unknown health": func(pool *backend.Pool) { pool.Health = backend.HealthUnknown },
		"stale":          func(pool *backend.Pool) { pool.Stale = true },
		"unasked":        func(pool *backend.Pool) { pool.Inside, pool.Unasked = nil, down },
		"awaited":        func(pool *backend.Pool) { pool.Inside = nil },
		"pods withheld":  func(pool *backend.Pool) { pool.Inside.Limits = []*backend.Error{down} },
		"a gap":          func(pool *backend.Pool) { pool.Gaps = []string{"Its activities could not be read."} },
	}
	incomplete := func(text string, spoil func(*backend.Pool)) bool {
		pool := &backend.Pool{
			Ref: backend.Ref{Address: backend.Address{Pool: "web"}}, Health: backend.HealthOK, State: backend.StateActive,
			Inside: &backend.ClusterFacts{}, Rules: backend.Rules{Actions: []backend.Action{backend.Cordon}},
		}
		spoil(pool)
		match, err := filter.Parse(text, nil)
		if err != nil {
			t.Fatal(err)
		}
		judgement := judge(Listing{Pools: []*backend.Pool{pool}}, match)
		return len(judgement.Unread)+len(judgement.Doubts) > 0
	}
	for name, spoil := range spoilers {
		for text, want := range map[string]bool{"": true, "health:warning": true, "!health:ok,unknown": true, "failing": true, "name:api": false, "env=prod": false} {
			if got := incomplete(text, spoil); got != want {
				t.Errorf("%s, under %q: incomplete is %t", name, text, got)
			}
		}
	}
	if incomplete("", func(pool *backend.Pool) { pool.Inside, pool.Unasked = nil, ErrCloudOnly }) {
		t.Error("cloud-only was chosen, and counts as unread")
	}
	if !incomplete("env=prod", func(pool *backend.Pool) { pool.Rules.TraitsOnNodes, pool.Health = true, backend.HealthFailing }) {
		t.Error("a failing group with no node to tell its labels was passed over")
	}
}
