// Package sandbox puts the simulated clouds together, with made-up logins
// and a config that points the real providers at them.
package sandbox

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"pooldeck/backend"
	kubesim "pooldeck/backend/kube/sim"
	"pooldeck/backend/sim"
	"pooldeck/internal/config"
)

// Options choose, size and pace the clouds. The zero value is the demo fleet,
// answering and changing at once.
type Options struct {
	// Clouds picks the clouds by type. Nil means all.
	Clouds []string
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
	// Notify has the config post to the sandbox's chat, by way of [WebhookVariable].
	Notify bool
	// Heard, if set, is told of each post that the chat takes.
	Heard func(Post)
}

// Sandbox is the clouds and the way into them. A cloud that was not picked is nil.
type Sandbox struct {
	Shorthands
	// Fronts count each cloud's calls, and inject faults.
	Fronts map[string]*sim.Front
	Chat   *Chat
	// Config was loaded from the file at its Path.
	Config config.Config

	urls    map[string]string
	servers []*http.Server
}

// New builds the clouds and writes their logins and config into dir. It opens
// no socket and starts no goroutine: calls get there by [Sandbox.Transport].
func New(dir string, options Options) (*Sandbox, error) {
	urls := map[string]string{}
	for i, server := range options.servers() {
		// Nothing listens on port 0, so a caller without the transport reaches nobody.
		urls[server] = fmt.Sprintf("http://127.0.0.%d:0", i+1)
	}
	return assemble(dir, options, urls)
}

func (o Options) clouds() []sim.Descriptor {
	return slices.DeleteFunc(slices.Clone(Clouds), func(cloud sim.Descriptor) bool {
		return o.Clouds != nil && !slices.Contains(o.Clouds, cloud.Type)
	})
}

// servers names each cloud by its type, and then the chat.
func (o Options) servers() []string {
	return append(backend.Map(o.clouds(), func(cloud sim.Descriptor) string { return cloud.Type }), chatServer)
}

func (s *Sandbox) handlerOf(server string) http.Handler {
	if server == chatServer {
		return s.Chat
	}
	return s.Fronts[server]
}

func assemble(dir string, options Options, urls map[string]string) (*Sandbox, error) {
	s, built := &Sandbox{Fronts: map[string]*sim.Front{}, urls: urls}, map[string]sim.Cloud{}
	for i, described := range options.clouds() {
		cloud := described.New(sim.Options{
			URL: urls[described.Type], Step: options.Step, Kube: kubesim.New(options.Step), Peers: built,
			Pools: options.Pools, Clusters: options.Clusters, Regions: options.Regions,
		})
		front := &sim.Front{Latency: options.Latency, Cloud: cloud}
		if options.FaultRate > 0 && len(options.Faults) > 0 {
			front.Inject(options.randomFaults(uint64(i)))
		}
		built[described.Type], s.Fronts[described.Type] = cloud, front
		if options.Pools == 0 {
			if err := seedSuspended(cloud, described); err != nil {
				return nil, err
			}
		}
	}
	s.Shorthands, s.Chat = shorthands(built), &Chat{URL: urls[chatServer] + webhookPath, heard: options.Heard}
	return s, s.writeConfig(dir, options)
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
	for server, url := range r.urls {
		if url == "http://"+request.URL.Host {
			return sim.Direct(r.handlerOf(server)).RoundTrip(request)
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
	for _, cloud := range Clouds {
		if front := s.Fronts[cloud.Type]; front != nil {
			writes = append(writes, front.Writes()...)
		}
	}
	return writes
}
