package fleet

import (
	"context"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/spawn"
	"pooldeck/backend/kube"
)

// residentsHeard is what the watch on a cluster last told of its own pools.
type residentsHeard struct {
	pools []backend.Pool
	kindRead
}

// watchResidents keeps a cluster's own pools current until ctx ends.
func (f *Fleet) watchResidents(ctx context.Context, source *source, cluster backend.Cluster, known *clusterState, wake spawn.Signal) {
	publish := func(heard residentsHeard) {
		f.mu.Lock()
		first := len(heard.pools) > 0 && (known.residents == nil || len(known.residents.pools) == 0)
		known.residents = &heard
		f.mu.Unlock()
		f.showResidents(source, cluster.Ref)
		if first {
			f.saveAgain(source, cluster.Ref)
		}
	}
	for failures := 0; ; failures++ {
		var read kindRead
		client, err := f.connect(ctx, cluster.Ref)
		if err == nil {
			read.present, err = source.resident.Installed(ctx, client)
		}
		if err == nil && read.present {
			err = source.resident.Watch(ctx, client, cluster, func(pools []backend.Pool) {
				failures = 0
				publish(residentsHeard{pools, read})
			})
		}
		if ctx.Err() != nil {
			return
		}
		read.failure = asFailure(err)
		publish(residentsHeard{kindRead: read})
		retry := kube.RefusalRetry
		if backend.KindOf(err).Transient() {
			retry = f.retryAfter(failures)
		}
		spawn.Pause(ctx, wake, retry)
	}
}

// showResidents grades what the watch last told, against the cluster and the records as they are now. It makes no call.
func (f *Fleet) showResidents(source *source, ref backend.Ref) {
	f.mu.Lock()
	known, rows := f.stateOf(ref), source.rowsOf(ref)
	f.mu.Unlock()
	known.showing.Lock()
	defer known.showing.Unlock()
	f.mu.Lock()
	heard, now := known.residents, time.Now()
	var cluster backend.Cluster
	if rows != nil {
		cluster = *rows.cluster
	}
	f.mu.Unlock()
	if source.CloudOnly {
		heard = &residentsHeard{kindRead: kindRead{failure: ErrCloudOnly}}
	}
	if heard != nil && rows != nil && source.resident != nil {
		f.takeIn(source, cluster, backend.InCluster, heard.pools, now, heard.kindRead)
	}
}
