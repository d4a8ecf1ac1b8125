package backend

import (
	"context"
	"time"
)

// RegionHistorian is a [Historian] that can tell of many pools in a few calls. It
// is looked for on the provider, and is given pools of every kind but [InCluster].
type RegionHistorian interface {
	// ScalingSince gives, by UID, the events in which the cloud set out to start or stop
	// the machines of some pools of one region, as [Historian.Events] words them. It fails
	// unless it has read back as far as since.
	ScalingSince(ctx context.Context, pools []*Pool, since time.Time) (map[string][]Event, error)
}
