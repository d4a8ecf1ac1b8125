package ack

import (
	"bytes"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend"
	kubesim "pooldeck/backend/kube/sim"
	acksim "pooldeck/backend/providers/ack/sim"
	"pooldeck/backend/sim"
)

const (
	endpoint = "http://127.0.0.1:0"
	step     = 2 * time.Second
)

// bed is the provider before a simulated cloud, on a clock that never really waits.
type bed struct {
	*testing.T
	*provider
	cloud *acksim.Cloud
	front *sim.Front

	mu       sync.Mutex
	requests []request
	// canned answers the actions that it has in the cloud's place.
	canned map[string]http.HandlerFunc
}

type request struct {
	*http.Request
	action, body string
	at           time.Time
}

func newBed(t *testing.T, options sim.Options) *bed {
	options.URL, options.Step, options.Kube = endpoint, step, kubesim.New(step)
	b := &bed{T: t, cloud: acksim.New(options), canned: map[string]http.HandlerFunc{}}
	b.front = &sim.Front{Cloud: b.cloud}
	login, err := b.cloud.WriteLogin(t.TempDir())
	b.must(err)
	b.connect(endpoint, Options{CredentialsFile: login})
	return b
}

func (b *bed) connect(endpoint string, options Options) {
	b.provider = New(backend.Connection{Source: "ali", Endpoint: endpoint, Transport: sim.Direct(b)}, options).(*provider)
}

func inDemo(t *testing.T, test func(b *bed)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(newBed(t, sim.Options{})) })
}

func demoCase(t *testing.T, name string, test func(b *bed)) {
	t.Helper()
	t.Run(name, func(t *testing.T) { inDemo(t, test) })
}

func (b *bed) ServeHTTP(w http.ResponseWriter, asked *http.Request) {
	body, _ := io.ReadAll(asked.Body)
	asked.Body = io.NopCloser(bytes.NewReader(body))
	action := asked.Header.Get("X-Acs-Action")
	if asked.URL.Path == "/" {
		action = asked.URL.Query().Get("Action")
	}
	b.mu.Lock()
	b.requests = append(b.requests, request{asked, action, string(body), time.Now()})
	canned := b.canned[action]
	b.mu.Unlock()
	if canned != nil {
		canned(w, asked)
		return
	}
	b.front.ServeHTTP(w, asked)
}

func (b *bed) can(action string, status int, body string) {
	b.canned[action] = func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func (b *bed) sent(action string) []request {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.requests), func(r request) bool { return r.action != action })
}

func (b *bed) last(action string) request {
	b.Helper()
	all := b.sent(action)
	if len(all) == 0 {
		b.Fatalf("%s was never called", action)
	}
	return all[len(all)-1]
}

func keyOf(name string) sim.Key {
	if name == "transcode" || strings.HasPrefix(name, "storefront") {
		return sim.Key{Region: "ap-southeast-1", Cluster: "shop-sg", Name: name}
	}
	return sim.Key{Region: "cn-hangzhou", Cluster: "shop-cn", Name: name}
}

// typed is a Ref as a person gives it, without ids.
func typed(name string) backend.Ref {
	key := keyOf(name)
	return backend.Ref{Address: backend.Address{Source: "ali", Region: key.Region, Cluster: key.Cluster, Pool: name}}
}

func (b *bed) pool(name string) backend.Pool {
	b.Helper()
	pool, err := b.Pool(b.Context(), typed(name))
	b.must(err)
	return pool
}

func (b *bed) shop() backend.Cluster {
	b.Helper()
	clusters, err := b.Clusters(b.Context(), "cn-hangzhou")
	b.must(err)
	return clusters[0]
}

func (b *bed) truth(name string) sim.Pool {
	b.Helper()
	pools := b.cloud.Pools()
	i := slices.IndexFunc(pools, func(pool sim.Pool) bool { return pool.Key == keyOf(name) })
	if i < 0 {
		b.Fatalf("the cloud has no pool %s", name)
	}
	return pools[i]
}

func (b *bed) configure(name, part string, fields map[string]any) {
	b.Helper()
	if !b.cloud.Configure(keyOf(name), map[string]any{part: fields}) {
		b.Fatalf("the cloud refused %v", fields)
	}
}

func (b *bed) change(action backend.Action, name string, edit func(*backend.Spec)) backend.Change {
	b.Helper()
	pool := b.pool(name)
	change := backend.Change{Action: action, Pool: pool, After: pool.Spec}
	if edit != nil {
		edit(&change.After)
	}
	return change
}

func (b *bed) resize(name string, sizes backend.Sizes) backend.Change {
	b.Helper()
	return b.change(backend.Scale, name, func(after *backend.Spec) { after.Sizes = sizes })
}

func fixed(desired int) backend.Sizes {
	return backend.Sizes{Mode: backend.Fixed, Desired: backend.Known(desired)}
}

func autoscaled(least, most int) backend.Sizes {
	return backend.Sizes{Mode: backend.Autoscaled, Min: backend.Known(least), Max: backend.Known(most)}
}

func (b *bed) preview(change backend.Change) backend.Preview {
	b.Helper()
	writes := len(b.front.Writes())
	preview, err := b.Preview(b.Context(), change)
	b.must(err)
	b.equal(len(b.front.Writes()), writes)
	return preview
}

func (b *bed) start(change backend.Change) backend.Sent {
	b.Helper()
	receipt, err := b.Apply(b.Context(), change)
	b.must(err)
	return backend.Sent{Action: change.Action, Ref: change.Pool.Ref, Receipt: receipt}
}

func (b *bed) task(sent backend.Sent) backend.Task {
	b.Helper()
	task, err := b.Task(b.Context(), sent)
	b.must(err)
	return task
}

// complete applies a change and waits for it to succeed.
func (b *bed) complete(change backend.Change) backend.Sent {
	b.Helper()
	sent := b.start(change)
	time.Sleep(time.Minute)
	b.equal(b.task(sent), backend.Task{State: backend.TaskDone})
	return sent
}

func (b *bed) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bed) equal(got, want any) {
	b.Helper()
	if !reflect.DeepEqual(got, want) {
		b.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func (b *bed) says(text string, parts ...string) {
	b.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			b.Errorf("%q is not in: %s", part, text)
		}
	}
}

func (b *bed) hides(text string, secrets ...string) {
	b.Helper()
	for _, secret := range secrets {
		if strings.Contains(text, secret) {
			b.Errorf("%q is in: %s", secret, text)
		}
	}
}

func (b *bed) fails(err error, kind backend.Kind, parts ...string) {
	b.Helper()
	if backend.KindOf(err) != kind {
		b.Fatalf("got %q (%v), want an error of kind %q", backend.KindOf(err), err, kind)
	}
	b.says(err.Error(), parts...)
}

func lines(texts []string) string { return strings.Join(texts, "\n") }

func shown(sections []backend.Section) string {
	var text strings.Builder
	for _, section := range sections {
		for _, field := range section.Fields {
			text.WriteString(field.Name + ": " + field.Value + "\n")
		}
	}
	return text.String()
}
