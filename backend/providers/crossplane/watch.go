package crossplane

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/spawn"
	"pooldeck/backend/internal/wire"
)

const (
	// watchLength is how long the server is asked to keep one watch open.
	watchLength = 5 * time.Minute
	// discoveryPeriod is how soon a newly installed provider shows.
	discoveryPeriod = 5 * time.Minute
	// A watch that ends sooner than this has not proved that watching works.
	shortestWatch = time.Second
)

var errWatchBroken = errors.New("the watch cannot go on")

func (p *provider) Watch(ctx context.Context, changed func()) {
	m := newMirror(ctx, p.api.conn.Source, changed)
	p.mirror.Store(m)
	defer p.mirror.CompareAndSwap(m, nil)
	for try := 0; ctx.Err() == nil; try++ {
		kinds, err := p.discover(ctx)
		if ctx.Err() != nil {
			return
		}
		m.reset(kinds, err)
		if err == nil {
			p.followAll(ctx, m, kinds)
			try = 0
		}
		m.pause(ctx, wire.Backoff(try))
	}
}

func (p *provider) FirstRows() ([]backend.Cluster, map[backend.Ref][]backend.Pool) {
	m := p.mirror.Load()
	if m == nil {
		return nil, nil
	}
	inv := m.firstRows()
	clusters, pools := inv.clusterList(), map[backend.Ref][]backend.Pool{}
	for _, cluster := range clusters {
		pools[cluster.Ref] = inv.poolList(cluster.Ref)
	}
	return clusters, pools
}

// followAll returns when the server has other kinds to offer.
func (p *provider) followAll(ctx context.Context, m *mirror, kinds []kind) {
	ctx, stop := context.WithCancel(ctx)
	followers := spawn.Group{OnPanic: stop}
	defer followers.Wait()
	defer stop()
	withdrawn := spawn.NewSignal()
	for _, k := range kinds {
		followers.Go(func() { p.follow(ctx, m, k, withdrawn) })
	}
	for {
		spawn.Pause(ctx, withdrawn, discoveryPeriod)
		if ctx.Err() != nil {
			return
		}
		// Other failures are for the followers to report.
		served, err := p.discover(ctx)
		if err == nil && !slices.Equal(served, kinds) || p.served.Load() == nil {
			return
		}
	}
}

// follow lists a kind and watches it. Where watching fails or is forbidden,
// the lists between tries keep the mirror current.
func (p *provider) follow(ctx context.Context, m *mirror, k kind, withdrawn spawn.Signal) {
	var begun func(kindListing)
	if k.name == nodeGroupKind && !m.isFilled() {
		begun = func(first kindListing) { m.begin(k, first) }
	}
	for try := 0; ctx.Err() == nil; try++ {
		listed, version := p.list(ctx, k, m.entries(k), begun)
		begun = nil
		if ctx.Err() != nil {
			return
		}
		m.replace(k, listed)
		if codeOf(listed.err) == codeNotServed {
			withdrawn.Notify()
		}
		for err := listed.err; err == nil; {
			started := time.Now()
			version, err = p.watchOnce(ctx, m, k, version)
			if time.Since(started) < shortestWatch {
				break
			}
			try = 0
		}
		m.pause(ctx, wire.Backoff(try))
	}
}

// watchOnce returns the version from which to go on, if the server ended it in good order.
func (p *provider) watchOnce(ctx context.Context, m *mirror, k kind, version string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, watchLength+wire.CallTimeout)
	defer cancel()
	unanswered := time.AfterFunc(wire.CallTimeout, cancel)
	response, err := p.api.send(ctx, call{method: http.MethodGet, path: k.collection(""), query: url.Values{
		"watch": {"true"}, "resourceVersion": {version}, "allowWatchBookmarks": {"true"},
		"timeoutSeconds": {strconv.Itoa(int(watchLength.Seconds()))},
	}})
	unanswered.Stop()
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()

	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, wire.MaxReplyBytes)
	for lines.Scan() {
		var event struct {
			Type   string `json:"type"`
			Object object `json:"object"`
		}
		if err := json.Unmarshal(lines.Bytes(), &event); err != nil {
			return "", err
		}
		switch o := &event.Object; event.Type {
		case "ADDED", "MODIFIED":
			m.put(k, o.Metadata.UID, k.read(o).entry())
		case "DELETED":
			m.put(k, o.Metadata.UID, nil)
		case "BOOKMARK":
		default:
			return "", errWatchBroken
		}
		version = event.Object.Metadata.ResourceVersion
	}
	return version, lines.Err()
}
