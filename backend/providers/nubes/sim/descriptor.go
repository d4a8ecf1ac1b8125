package nubessim

import (
	"pooldeck/backend/descriptor"
	"pooldeck/backend/sim"
)

// Descriptor is for the sandbox.
var Descriptor = sim.Descriptor{
	Type: "nubes", New: func(options sim.Options) sim.Cloud { return New(options) },
	Paged: sim.Options{Pools: largestPage + 1, Clusters: largestPage + 1}, LaterPage: "page=2",
}

// WriteSources gives the account's token.
func (c *Cloud) WriteSources(dir string) ([]descriptor.Source, error) {
	login, err := c.WriteLogin(dir)
	return []descriptor.Source{{Name: "nubes", Values: descriptor.Values{"tokenFile": login}}}, err
}
