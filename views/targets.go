package views

import (
	"slices"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/ops"
	"pooldeck/internal/term"
)

// Targets are what a change is for, frozen when its first dialog opens.
type Targets struct {
	// Pools are those chosen, or else those of Clusters.
	Pools    []*backend.Pool
	Clusters []*backend.Cluster
	// unlisted says that they were chosen from rows that were not all there, or is "".
	unlisted string
}

// Targets freezes the rows that are chosen.
func (w *World) Targets(subject Subject) Targets {
	t := Targets{Pools: subject.Pools, Clusters: subject.Clusters}
	t.unlisted = w.unlisted(t)
	return t
}

// Single is the pool, if the targets are just one.
func (t Targets) Single() *backend.Pool {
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

func isUnlisted(cluster *backend.Cluster) bool { return cluster.Partial || cluster.Stale }

// unlisted says where several targets were chosen from rows that are not all there, or is "".
func (w *World) unlisted(t Targets) string {
	if len(t.Clusters) > 0 {
		if slices.ContainsFunc(t.Clusters, isUnlisted) {
			return "Not every pool has been listed yet. The plan lists them afresh, and takes them all."
		}
		return ""
	}
	var places []string
	for _, source := range w.Fleet.Sources {
		marked := slices.ContainsFunc(t.Pools, func(pool *backend.Pool) bool { return pool.Source == source.Name })
		if len(t.Pools) > 1 && marked && (fails(source) || w.stillListing(source)) {
			places = append(places, source.Name)
		}
	}
	if len(places) == 0 {
		return ""
	}
	return "Not every pool of " + backend.Some(places) + " had been listed. Only the marked ones change."
}

func (w *World) stillListing(source fleet.SourceStatus) bool {
	return slices.ContainsFunc(source.Regions, func(region fleet.RegionStatus) bool { return region.Read.IsZero() }) ||
		slices.ContainsFunc(w.Fleet.Clusters, func(cluster *backend.Cluster) bool { return cluster.Source == source.Name && isUnlisted(cluster) })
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
