package awssim

import (
	"slices"
	"time"

	"pooldeck/backend/descriptor"
	"pooldeck/backend/sim"
)

var paged = sim.Options{Pools: largestPage + 1, Clusters: 1}

// The two clouds, for the sandbox.
var (
	Descriptor = sim.Descriptor{
		Type: "eks", New: func(options sim.Options) sim.Cloud { return New(options) },
		Paged: paged, LaterPage: "nextToken=",
		Suspended: []sim.Suspended{
			{Pool: "batch", Ago: 7 * time.Hour, For: 23 * time.Hour, Actor: "cron", Note: "idle until the nightly run"},
			{Pool: "archive", Ago: 48 * time.Hour, Actor: "dana", Note: "not needed until the audit"},
		},
	}
	K2Descriptor = sim.Descriptor{Type: "k2", New: func(options sim.Options) sim.Cloud { return NewK2(options) }, Paged: paged, LaterPage: "nextToken="}
)

// WriteSources splits the AWS demo into a protected source and one for trying writes.
func (c *Cloud) WriteSources(dir string) ([]descriptor.Source, error) {
	login, err := c.WriteLogin(dir)
	if err != nil {
		return nil, err
	}
	if c.k2 {
		kubeconfig, contexts, err := c.writeKubeconfig(dir)
		return []descriptor.Source{{Name: "msk", Values: descriptor.Values{"c2rc": login}, Regions: c.Regions(), Kubeconfig: kubeconfig, Contexts: contexts}}, err
	}
	dev := descriptor.Source{Name: "aws-dev", Values: descriptor.Values{"profile": "sandbox", "credentialsFile": login}, Regions: c.Regions(), SystemPools: "name:system*"}
	if c.options.Pools > 0 {
		return []descriptor.Source{dev}, nil
	}
	const devRegion = "eu-central-1"
	prod := dev
	prod.Name, prod.Protected = "aws-prod", true
	prod.Regions = slices.DeleteFunc(prod.Regions, func(region string) bool { return region == devRegion })
	dev.Regions = []string{devRegion}
	return []descriptor.Source{prod, dev}, nil
}
