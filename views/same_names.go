package views

import (
	"slices"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/views/widgets"
)

// keepApart has SOURCE and REGION give way early, unless they are all that tells two pools apart.
func keepApart(columns []widgets.Column[*backend.Pool], snapshot *fleet.Snapshot) {
	source, region := &columns[sourceColumn], &columns[regionColumn]
	source.Drop, source.Least, region.Drop, region.Least = dropSource, 9, dropRegion, 12
	bySource, byRegion := sameNames(snapshot)
	if bySource {
		source.Drop, source.Least = dropTellingApart, source.Most
	}
	if byRegion {
		region.Drop, region.Least = dropTellingApart, region.Most
	}
}

// sameNames reports what it takes to tell apart the pools that share both a name and a cluster's name.
func sameNames(snapshot *fleet.Snapshot) (bySource, byRegion bool) {
	uses := make(map[string]int, len(snapshot.Clusters))
	for _, cluster := range snapshot.Clusters {
		uses[cluster.Cluster]++
	}
	if len(uses) == len(snapshot.Clusters) {
		return false, false
	}
	// A source's pools lie together, so a pool of the same name in the same source is the last one seen.
	last := map[[2]string]*backend.Pool{}
	for _, pool := range snapshot.Pools {
		if uses[pool.Cluster] < 2 {
			continue
		}
		names := [2]string{pool.Cluster, pool.Pool}
		if other := last[names]; other != nil {
			bySource = bySource || other.Source != pool.Source
			byRegion = byRegion || other.Source == pool.Source && other.Region != pool.Region
		}
		last[names] = pool
	}
	return bySource, byRegion
}

// nearNames holds, for each cluster's name, the width of the longest start that it shares with another.
type nearNames map[string]int

func (n nearNames) set(names []string) {
	clear(n)
	slices.Sort(names)
	names = slices.Compact(names)
	for i := 1; i < len(names); i++ {
		before, name, same := names[i-1], names[i], 0
		for same < len(before) && before[same] == name[same] {
			same++
		}
		shared := widgets.Clean(strings.ToValidUTF8(name[:same], "")).Width()
		n[before], n[name] = max(n[before], shared), shared
	}
}

// shorten gives up the start of a long name where cutting its end would leave it like another.
func (n nearNames) shorten(line Text, name string, width int) Text {
	if whole := line.Width(); whole > width && n[name] >= width-1 {
		return line.Cut(min(whole, n[name]+width/2)).ClipStart(width)
	}
	return line
}
