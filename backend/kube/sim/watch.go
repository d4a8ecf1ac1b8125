package kubesim

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"pooldeck/backend/sim"
)

const usualWatchSeconds = 1800

type event struct {
	Type   watch.EventType `json:"type"`
	Object any             `json:"object"`
}

// watcher is one open watch.
type watcher struct {
	selection
	apiVersion, kind string
	// table is nil for nodes and pods.
	table   *Table
	history *history
	current func() []*entry
	// version is the last that the caller has been told of.
	version int
	lasts   time.Duration
	// beat is when its table next changes by itself, if it does.
	beat      time.Time
	bookmarks bool
	// initial starts with the present objects, and marksInitial says when they end.
	initial, marksInitial bool
}

func (c *cluster) newWatcher(request *http.Request, resource string) (*watcher, error) {
	var w watcher
	switch table := sim.Find(c.tables, func(t *Table) bool { return t.Plural == resource }); {
	case table != nil:
		w = watcher{apiVersion: table.String(), kind: table.Kind, history: &table.history, current: table.shown, table: table}
	case resource == "nodes":
		w = watcher{apiVersion: "v1", kind: "Node", history: &c.nodeHistory, current: c.shownNodes}
	case resource == "pods":
		w = watcher{apiVersion: "v1", kind: "Pod", history: &c.podHistory, current: c.shownPods}
	default:
		return nil, apierrors.NewMethodNotSupported(schema.GroupResource{Resource: resource}, "watch")
	}
	query := request.URL.Query()
	selected, selectionErr := selectionOf(request, w.kind)
	version, versionErr := strconv.Atoi(cmp.Or(query.Get("resourceVersion"), "0"))
	seconds, secondsErr := strconv.Atoi(cmp.Or(query.Get("timeoutSeconds"), "0"))
	w.selection, w.version, w.lasts = selected, version, time.Duration(cmp.Or(seconds, usualWatchSeconds))*time.Second
	w.bookmarks, w.marksInitial = isTrue(query.Get("allowWatchBookmarks")), isTrue(query.Get("sendInitialEvents"))
	w.initial = w.marksInitial || version == 0 && !query.Has("sendInitialEvents")
	return &w, errors.Join(selectionErr, versionErr, secondsErr)
}

func isTrue(parameter string) bool { return parameter == "true" || parameter == "1" }

// stream sends changes until the watch's time is up or its caller has gone.
func (c *cluster) stream(reply http.ResponseWriter, request *http.Request, w *watcher) {
	reply.Header().Set("Content-Type", "application/json")
	send := func(events ...event) bool {
		for _, one := range events {
			if json.NewEncoder(reply).Encode(one) != nil {
				return false
			}
		}
		return http.NewResponseController(reply).Flush() == nil
	}
	ends := time.Now().Add(w.lasts)
	timer := time.NewTimer(w.lasts)
	defer timer.Stop()
	for {
		// Taken before looking, so that no ring falls between the look and the sleep.
		rung, due := c.alarm.next()
		c.holdWhileSilent(request.Context())
		events, expired := c.unheard(w)
		if expired != nil {
			send(event{watch.Error, statusOf(expired)})
			return
		}
		over := !time.Now().Before(ends)
		if over && w.bookmarks {
			events = append(events, w.bookmark(nil))
		}
		if !send(events...) || over {
			return
		}
		if due.IsZero() || due.After(ends) {
			due = ends
		}
		if !w.beat.IsZero() && w.beat.Before(due) {
			due = w.beat
		}
		timer.Reset(time.Until(due))
		select {
		case <-rung:
		case <-timer.C:
		case <-request.Context().Done():
			return
		}
	}
}

// unheard is what a watcher has not yet been told. It costs nothing while the cluster is at rest.
func (c *cluster) unheard(w *watcher) (events []event, expired error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, due := c.alarm.next(); !c.begun || !due.IsZero() && !time.Now().Before(due) {
		c.catchUp()
	}
	if w.table != nil {
		w.beat = w.table.beat()
	}
	oldest := max(w.history.oldest, c.firstVersion)
	var changes []change
	switch {
	case w.initial:
		for _, present := range w.current() {
			changes = append(changes, change{after: present})
		}
	case w.version == 0:
	case w.version < oldest:
		return nil, apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", w.version, oldest))
	case w.version > c.version:
		return nil, apierrors.NewResourceExpired(fmt.Sprintf("unknown resource version: %d (%d)", w.version, c.version))
	default:
		changes = w.history.since(w.version)
	}
	for _, one := range changes {
		switch was, is := w.includes(one.before), w.includes(one.after); {
		case was && is:
			events = append(events, event{watch.Modified, one.after.object()})
		case is:
			events = append(events, event{watch.Added, one.after.object()})
		case was:
			// As it last matched, with the version that ended that.
			last := *one.before
			last.version = one.version
			events = append(events, event{watch.Deleted, last.object()})
		}
	}
	w.version = c.version
	if w.marksInitial {
		events = append(events, w.bookmark(map[string]string{metav1.InitialEventsAnnotationKey: "true"}))
	}
	w.initial, w.marksInitial = false, false
	return events, nil
}

func (w *watcher) bookmark(annotations map[string]string) event {
	return event{watch.Bookmark, metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: w.apiVersion, Kind: w.kind},
		ObjectMeta: metav1.ObjectMeta{ResourceVersion: strconv.Itoa(w.version), Annotations: annotations},
	}}
}
