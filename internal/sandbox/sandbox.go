// Package sandbox puts the five simulated clouds together, with made-up logins
// and a config that points the real providers at them.
package sandbox

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	kubesim "pooldeck/backend/kube/sim"
	acksim "pooldeck/backend/providers/ack/sim"
	crossplanesim "pooldeck/backend/providers/crossplane/sim"
	awssim "pooldeck/backend/providers/eks/sim"
	nubessim "pooldeck/backend/providers/nubes/sim"
	"pooldeck/backend/sim"
	"pooldeck/internal/config"
)

// Options choose, size and pace the clouds. The zero value is the demo fleet,
// answering and changing at once.
type Options struct {
	// Clouds picks the clouds. Nil means all five.
	Clouds []config.Type
	// Pools, if not zero, replaces the demo fleet with this many healthy pools
	// in each cloud, spread over Clusters and Regions as in [sim.Options].
	Pools, Clusters, Regions int
	// Step is how long a node takes to come or go.
	Step time.Duration
	// Latency delays every answer.
	Latency time.Duration
	// FaultRate is the share of calls, from 0 to 1, that meet one of Faults.
	FaultRate float64
	Faults    []sim.Fault
	Seed      uint64
}

// Sandbox is the clouds and the way into them. A cloud that was not picked is nil.
type Sandbox struct {
	AWS, K2    *awssim.Cloud
	ACK        *acksim.Cloud
	Crossplane *crossplanesim.Cloud
	Nubes      *nubessim.Cloud
	// Fronts count each cloud's calls, and inject faults.
	Fronts map[config.Type]*sim.Front
	// Config was loaded from the file at its Path.
	Config config.Config

	urls    map[config.Type]string
	servers []*http.Server
}

// New builds the clouds and writes their logins and config into dir. It opens
// no socket and starts no goroutine: calls get there by [Sandbox.Transport].
func New(dir string, options Options) (*Sandbox, error) {
	urls := map[config.Type]string{}
	for i, cloud := range options.clouds() {
		// Nothing listens on port 0, so a caller without the transport reaches nobody.
		urls[cloud] = fmt.Sprintf("http://127.0.0.%d:0", i+1)
	}
	return assemble(dir, options, urls)
}

// clouds keeps the order of config.Types, in which AWS comes before the
// Crossplane that manages its groups.
func (o Options) clouds() []config.Type {
	return slices.DeleteFunc(slices.Clone(config.Types), func(cloud config.Type) bool {
		return o.Clouds != nil && !slices.Contains(o.Clouds, cloud)
	})
}

func assemble(dir string, options Options, urls map[config.Type]string) (*Sandbox, error) {
	s := &Sandbox{Fronts: map[config.Type]*sim.Front{}, urls: urls}
	for i, cloud := range options.clouds() {
		s.Fronts[cloud] = &sim.Front{Latency: options.Latency, Cloud: s.build(cloud, sim.Options{
			URL: urls[cloud], Step: options.Step, Kube: kubesim.New(options.Step),
			Pools: options.Pools, Clusters: options.Clusters, Regions: options.Regions,
		})}
		if options.FaultRate > 0 && len(options.Faults) > 0 {
			s.Fronts[cloud].Inject(options.randomFaults(uint64(i)))
		}
	}
	if options.Pools == 0 {
		if err := s.seedSuspended(); err != nil {
			return nil, err
		}
	}
	return s, s.writeConfig(dir, options)
}

func (s *Sandbox) build(cloud config.Type, options sim.Options) sim.Cloud {
	switch cloud {
	case config.EKS:
		s.AWS = awssim.New(options)
		return s.AWS
	case config.K2:
		s.K2 = awssim.NewK2(options)
		return s.K2
	case config.ACK:
		s.ACK = acksim.New(options)
		return s.ACK
	case config.Crossplane:
		var managed sim.GroupHost
		if s.AWS != nil && options.Pools == 0 {
			managed = s.AWS
		}
		s.Crossplane = crossplanesim.New(options, managed)
		return s.Crossplane
	default:
		s.Nubes = nubessim.New(options)
		return s.Nubes
	}
}

func (o Options) randomFaults(stream uint64) func(sim.Call) sim.Fault {
	random := rand.New(rand.NewPCG(o.Seed, stream))
	return func(sim.Call) sim.Fault {
		if random.Float64() >= o.FaultRate {
			return sim.NoFault
		}
		return o.Faults[random.IntN(len(o.Faults))]
	}
}

// Transport hands each request to the cloud that it is addressed to, without a socket.
func (s *Sandbox) Transport() http.RoundTripper { return router{s} }

type router struct{ *Sandbox }

func (r router) RoundTrip(request *http.Request) (*http.Response, error) {
	for cloud, url := range r.urls {
		if url == "http://"+request.URL.Host {
			return sim.Direct(r.Fronts[cloud]).RoundTrip(request)
		}
	}
	return nil, fmt.Errorf("%s is not in the sandbox", request.URL.Host)
}

// Calls counts the requests to all the clouds so far.
func (s *Sandbox) Calls() (calls int) {
	for _, front := range s.Fronts {
		calls += front.Calls()
	}
	return calls
}

// Writes lists the requests to all the clouds so far that asked for a change.
func (s *Sandbox) Writes() (writes []sim.Call) {
	for _, cloud := range config.Types {
		if front := s.Fronts[cloud]; front != nil {
			writes = append(writes, front.Writes()...)
		}
	}
	return writes
}
