package views

import (
	"slices"

	"pooldeck/backend"
	"pooldeck/backend/ops"
	"pooldeck/internal/term"
)

// Targets are what a change is for, frozen when its first dialog opens.
type Targets struct {
	// Pools are those chosen, or else those of Clusters.
	Pools    []*backend.Pool
	Clusters []*backend.Cluster
}

func (t Targets) single() *backend.Pool {
	if len(t.Pools) != 1 || len(t.Clusters) > 0 {
		return nil
	}
	return t.Pools[0]
}

// Aim points a request at the targets.
func (t Targets) Aim(request ops.Request) ops.Request {
	request.Refs, request.Clusters = nil, nil
	for _, cluster := range t.Clusters {
		request.Clusters = append(request.Clusters, cluster.Ref)
	}
	for i := 0; i < len(t.Pools) && len(t.Clusters) == 0; i++ {
		request.Refs = append(request.Refs, t.Pools[i].Ref)
	}
	return request
}

func (t Targets) line() term.Line {
	switch {
	case len(t.Clusters) == 1:
		return place(t.Clusters[0].Address)
	case len(t.Clusters) > 1:
		return title(backend.Counted(len(t.Clusters), "cluster"))
	case len(t.Pools) == 1:
		return place(t.Pools[0].Address)
	case len(t.Pools) > 1:
		return title(backend.Counted(len(t.Pools), "pool"))
	}
	return nil
}

// names lists the first of the pools, which is more than a line holds.
func (t Targets) names() term.Line {
	var names []term.Line
	for _, pool := range t.Pools[:min(len(t.Pools), 20)] {
		names = append(names, term.Line{term.Muted.Span(pool.Cluster + "/"), term.Plain.Span(pool.Pool)})
	}
	return term.Join(term.Space(2), names...)
}

func (w *World) badgesOf(t Targets) term.Line {
	var sources []string
	for _, cluster := range t.Clusters {
		sources = append(sources, cluster.Source)
	}
	for _, pool := range t.Pools {
		sources = append(sources, pool.Source)
	}
	for _, source := range slices.Compact(sources) {
		if badge := w.badges(source); badge != nil {
			return badge
		}
	}
	return nil
}
