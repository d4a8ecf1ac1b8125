package acksim

import (
	"time"

	"pooldeck/backend/descriptor"
	"pooldeck/backend/sim"
)

// Descriptor is for the sandbox.
var Descriptor = sim.Descriptor{
	Type: "ack", New: func(options sim.Options) sim.Cloud { return New(options) },
	// Clusters are paged, and a cluster's pools are not.
	Paged: sim.Options{Pools: 101, Clusters: 101}, LaterPage: "page_number=2",
	Suspended: []sim.Suspended{{Pool: "render", Ago: 3 * time.Hour, Actor: "cron", Note: "no renders queued"}},
}

// WriteSources gives one source for all the regions.
func (c *Cloud) WriteSources(dir string) ([]descriptor.Source, error) {
	login, err := c.WriteLogin(dir)
	return []descriptor.Source{{Name: "ali-prod", Values: descriptor.Values{"profile": "sandbox", "credentialsFile": login}, Regions: c.Regions()}}, err
}
