package fleet

import (
	"context"
	"time"

	"pooldeck/backend"
)

// showFirstRows waits for a watch's first news, since asking sooner could list
// everything a second time, and shows any rows that are ahead of the rest. The
// region is still loading afterwards, and nothing is saved.
func (f *Fleet) showFirstRows(ctx context.Context, source *source, region *region, watcher backend.Watcher) {
	pause(ctx, region.wake, f.refresh)
	clusters, read := watcher.FirstRows()
	seen, pools := time.Now(), make([][]*backend.Pool, len(clusters))
	for i := range clusters {
		assessCluster(&clusters[i], source.Type, seen)
		pools[i] = f.assess(source, &clusters[i], read[clusters[i].Ref], seen)
	}
	if len(clusters) == 0 {
		return
	}
	f.update(func() {
		region.setClusters(clusters, false)
		for i, cluster := range clusters {
			region.rowsOf(cluster.Ref).setPools(pools[i], seen, false)
		}
	})
}
