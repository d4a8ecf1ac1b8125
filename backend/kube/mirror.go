package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"

	"pooldeck/backend"
	"pooldeck/backend/internal/spawn"
	"pooldeck/backend/internal/wire"
)

const (
	// The server ends each watch after watchLength, so one that outlasts it by
	// watchOverrun is on a dead connection.
	watchLength  = time.Minute
	watchOverrun = 10 * time.Second
	// shortestWatch tells a watch that was turned away from one that a proxy ended.
	shortestWatch = time.Second
	// PollEvery is the time between listings of what may not be watched.
	PollEvery = 30 * time.Second
)

var errListAgain = errors.New("the watch cannot go on from where it was")

// mirror keeps a reduced copy of some objects. client-go's reflector is not
// used: it holds a listing's objects whole, and does not tell when it has lost touch.
type mirror[Object metav1.Object, Kept any] struct {
	client   *Client
	resource string
	options  metav1.ListOptions
	// custom takes the place of options where Object is not a type of client-go.
	custom *Query
	// reduce reports false for an object that is of no interest.
	reduce func(Object) (Kept, bool)

	version string
	mu      sync.Mutex
	state   mirrorState[Kept]
}

// mirrorState is what a mirror holds. Before the first answer it is zero.
type mirrorState[Kept any] struct {
	kept              map[string]Kept
	failure, watchErr *backend.Error
}

func (m mirrorState[Kept]) answered() bool { return m.kept != nil || m.failure != nil }

func (m *mirror[Object, Kept]) current() mirrorState[Kept] {
	m.mu.Lock()
	defer m.mu.Unlock()
	state := m.state
	state.kept = maps.Clone(state.kept)
	return state
}

func (m *mirror[Object, Kept]) change(edit func(*mirrorState[Kept])) {
	m.mu.Lock()
	defer m.mu.Unlock()
	edit(&m.state)
}

func (m *mirror[Object, Kept]) fail(err error) {
	m.change(func(state *mirrorState[Kept]) {
		*state = mirrorState[Kept]{failure: m.client.failure("list "+m.resource, err, false)}
	})
}

func keyOf(object metav1.Object) string { return object.GetNamespace() + "/" + object.GetName() }

func (m *mirror[Object, Kept]) list(ctx context.Context) (err error) {
	kept := map[string]Kept{}
	keep := func(object Object) {
		if reduced, wanted := m.reduce(object); wanted {
			kept[keyOf(object)] = reduced
		}
	}
	if m.custom != nil {
		m.version, err = eachCustom(ctx, m.client, *m.custom, keep)
	} else {
		m.version, err = eachObject(ctx, m.client, m.resource, m.options, m.page, keep)
	}
	if err == nil {
		m.change(func(state *mirrorState[Kept]) { state.kept, state.failure = kept, nil })
	}
	return err
}

// load lists once, and keeps the failure of a cluster that is silent for [SilenceLimit].
func (m *mirror[Object, Kept]) load(ctx context.Context) {
	if err := m.client.unlessSilent(ctx, "list "+m.resource, m.list); err != nil {
		m.fail(err)
	}
}

func (m *mirror[Object, Kept]) page(ctx context.Context, options metav1.ListOptions) (listPage, error) {
	reply, err := m.client.core.Get().Resource(m.resource).VersionedParams(&options, scheme.ParameterCodec).Do(ctx).Get()
	if err != nil {
		return nil, err
	}
	page, ok := reply.(listPage)
	if !ok || !meta.IsListType(reply) {
		return nil, fmt.Errorf("the answer was not a list of %s", m.resource)
	}
	return page, nil
}

// report follows the mirror, and any others, and tells its state on the caller's goroutine when
// one has changed, at most once in settle. It returns when ctx ends or the mirror cannot be listed.
func (m *mirror[Object, Kept]) report(ctx context.Context, settle time.Duration, tell func(mirrorState[Kept]), others ...func(context.Context, func())) error {
	ctx, stop := context.WithCancel(ctx)
	followers, changed := spawn.Group{OnPanic: stop}, spawn.NewSignal()
	defer followers.Wait()
	defer stop()
	for _, follow := range append(others, m.follow) {
		followers.Go(func() { follow(ctx, changed.Notify) })
	}
	for {
		select {
		case <-changed:
		case <-ctx.Done():
		}
		state := m.current()
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case state.failure != nil:
			return state.failure
		case state.answered():
			tell(state)
			_ = wire.Sleep(ctx, settle)
		}
	}
}

// retriesSkipped starts the pauses after a failed listing, which has had its own retries, at seconds.
const retriesSkipped = 4

// followOn follows again after each failure, until ctx ends.
func (m *mirror[Object, Kept]) followOn(ctx context.Context, changed func()) {
	for tries := 0; ctx.Err() == nil; tries++ {
		m.follow(ctx, changed)
		pause := wire.Backoff(tries + retriesSkipped)
		if failure := m.current().failure; failure != nil && !failure.Kind.Transient() {
			pause = RefusalRetry
		}
		_ = wire.Sleep(ctx, pause)
	}
}

// follow keeps the mirror current until ctx ends or the cluster cannot be listed.
func (m *mirror[Object, Kept]) follow(ctx context.Context, changed func()) {
	defer changed()
	for relists := 0; ; relists++ {
		if err := m.list(ctx); err != nil {
			m.fail(err)
			return
		}
		changed()
		err := m.watch(ctx, changed)
		for err == nil {
			relists = 0
			err = m.watch(ctx, changed)
		}
		pause := wire.Backoff(relists)
		switch {
		case errors.Is(err, context.DeadlineExceeded):
			m.fail(err)
			return
		case backend.KindOf(err) == backend.KindDenied:
			m.change(func(state *mirrorState[Kept]) { state.watchErr = m.client.failure("", err, false) })
			changed()
			pause = PollEvery
		}
		if wire.Sleep(ctx, pause) != nil {
			return
		}
	}
}

// watch returns nil if another can go on from where it ended.
func (m *mirror[Object, Kept]) watch(ctx context.Context, changed func()) error {
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, watchLength+watchOverrun)
	defer cancel()
	options := metav1.ListOptions{
		Watch: true, FieldSelector: m.options.FieldSelector, ResourceVersion: m.version,
		AllowWatchBookmarks: true, TimeoutSeconds: new(int64(watchLength.Seconds())),
	}
	stream, err := m.open(ctx, options)
	if err != nil && ctx.Err() == nil {
		return m.client.failure("watch "+m.resource, err, false)
	} else if err != nil {
		return ctx.Err()
	}
	defer stream.Stop()
	m.change(func(state *mirrorState[Kept]) { state.watchErr = nil })
	for event := range stream.ResultChan() {
		object, ok := m.objectOf(event)
		if !ok {
			return cmp.Or(ctx.Err(), errListAgain)
		}
		m.version = object.GetResourceVersion()
		if event.Type != watch.Bookmark && m.apply(object, event.Type == watch.Deleted) {
			changed()
		}
	}
	if ctx.Err() == nil && time.Since(began) < shortestWatch {
		return errListAgain
	}
	return ctx.Err()
}

func (m *mirror[Object, Kept]) open(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if query := m.custom; query != nil {
		options.FieldSelector, options.LabelSelector = query.Fields, query.Labels
		return m.client.dynamicStreams.Resource(query.Resource).Namespace(query.Namespace).Watch(ctx, options)
	}
	return m.client.streams.Get().Resource(m.resource).VersionedParams(&options, scheme.ParameterCodec).MaxRetries(0).Watch(ctx)
}

func (m *mirror[Object, Kept]) objectOf(event watch.Event) (Object, bool) {
	if m.custom != nil && event.Type != watch.Error {
		object, err := Decode[Object](event.Object)
		return object, err == nil
	}
	object, ok := event.Object.(Object)
	return object, ok
}

// apply reports whether the mirror differs now. After a heartbeat it does not.
func (m *mirror[Object, Kept]) apply(object Object, deleted bool) (differs bool) {
	reduced, wanted := m.reduce(object)
	m.change(func(state *mirrorState[Kept]) {
		former, had := state.kept[keyOf(object)]
		if deleted || !wanted {
			delete(state.kept, keyOf(object))
			differs = had
			return
		}
		state.kept[keyOf(object)], differs = reduced, !had || !reflect.DeepEqual(former, reduced)
	})
	return differs
}
