package sandbox

import (
	"fmt"
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/record"
	"pooldeck/backend/sim"
	"pooldeck/internal/config"
)

// sleepers are the demo's pools that someone else has suspended.
var sleepers = []struct {
	cloud       config.Type
	pool        string
	ago         time.Duration
	actor, note string
}{
	{config.EKS, "batch", 7 * time.Hour, "cron", "idle until the nightly run"},
	{config.EKS, "archive", 48 * time.Hour, "dana", "not needed until the audit"},
	{config.ACK, "render", 3 * time.Hour, "cron", "no renders queued"},
}

// recordRoom is what the cloud with the shortest tags keeps.
const recordRoom = 128

func (s *Sandbox) seedSuspended() error {
	for _, sleeper := range sleepers {
		front := s.Fronts[sleeper.cloud]
		if front == nil {
			continue
		}
		pools := front.Cloud.Pools()
		i := slices.IndexFunc(pools, func(pool sim.Pool) bool { return pool.Name == sleeper.pool })
		if i < 0 || !suspend(front.Cloud, pools[i], backend.Record{At: time.Now().Add(-sleeper.ago), Actor: sleeper.actor, Note: sleeper.note}) {
			return fmt.Errorf("the sandbox's %s cloud has no pool %s that can be suspended", sleeper.cloud, sleeper.pool)
		}
	}
	return nil
}

func suspend(cloud sim.Cloud, pool sim.Pool, remembered backend.Record) bool {
	remembered.Sizes = sizesOf(pool)
	cloud.SetRecord(pool.Key, record.Encode(remembered, pool.UID, recordRoom))
	asleep := backend.SizeRules{}.Suspended(remembered.Sizes)
	return cloud.Resize(pool.Key, asleep.Min.N, asleep.Desired.N, asleep.Max.N)
}

func sizesOf(pool sim.Pool) backend.Sizes {
	least, desired, most := backend.Known(pool.Min), backend.Known(pool.Desired), backend.Known(pool.Max)
	switch {
	case pool.Max < 0:
		return backend.Sizes{Mode: backend.Fixed, Desired: desired}
	case pool.Desired < 0:
		return backend.Sizes{Mode: backend.Autoscaled, Min: least, Max: most}
	}
	return backend.Sizes{Mode: backend.Bounded, Min: least, Desired: desired, Max: most}
}
