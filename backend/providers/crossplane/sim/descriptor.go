package crossplanesim

import (
	"pooldeck/backend/descriptor"
	"pooldeck/backend/sim"
)

// Descriptor is for the sandbox. In the demo, it manages some of the AWS account's groups.
var Descriptor = sim.Descriptor{Type: "crossplane", Paged: sim.Options{Pools: 251}, LaterPage: "continue=", New: func(options sim.Options) sim.Cloud {
	host, _ := options.Peers["eks"].(sim.GroupHost)
	return New(options, host)
}}

// WriteSources gives the management cluster's context.
func (c *Cloud) WriteSources(dir string) ([]descriptor.Source, error) {
	kubeconfig, err := c.WriteLogin(dir)
	return []descriptor.Source{{Name: "mgmt", Values: descriptor.Values{"context": "sandbox"}, Kubeconfig: kubeconfig}}, err
}
