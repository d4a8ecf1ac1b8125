package kubesim

import (
	"maps"
	"net/http"
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Resource describes a kind that is served from a [Table].
type Resource struct {
	schema.GroupVersion
	Kind, Plural string
	Namespaced   bool
	// Writes answer the verbs create, patch and delete, where the kind has them.
	Writes map[string]Write
}

// Write gives the object to send. It runs with the cluster locked and caught up.
type Write func(request *http.Request, body []byte) (any, error)

// Table holds the objects of one kind, to be got, listed and watched.
type Table struct {
	Resource
	// Heartbeat, if set, runs before each read, and says when a watch should run it again.
	// It is for objects that change all the time, which then cost nothing while nobody looks.
	Heartbeat func(now time.Time) (next time.Time)

	cluster *cluster
	verbs   []string
	entries map[string]*entry
	history history
}

func (c *cluster) addTable(resource Resource) *Table {
	t := &Table{Resource: resource, cluster: c, verbs: []string{"get", "list", "watch"}, entries: map[string]*entry{}}
	c.tables = append(c.tables, t)
	all := t.root() + "/" + t.Plural
	if t.Namespaced {
		c.handle(route{"GET " + all, "list", t.Plural, t.list})
		all = t.root() + namespace + "/" + t.Plural
	}
	one := all + "/{name}"
	c.handle(route{"GET " + all, "list", t.Plural, t.list}, route{"GET " + one, "get", t.Plural, t.get})
	patterns := map[string]string{"create": "POST " + all, "patch": "PATCH " + one, "delete": "DELETE " + one}
	for verb, write := range t.Writes {
		t.verbs = append(t.verbs, verb)
		c.handle(route{patterns[verb], verb, t.Plural, func(asked call) (any, error) {
			defer c.commit()
			return write(asked.Request, asked.body)
		}})
	}
	slices.Sort(t.verbs)
	return t
}

func (t *Table) root() string {
	if t.Group == "" {
		return path.Join("/api", t.Version)
	}
	return path.Join("/apis", t.Group, t.Version)
}

// Put shows a new version of an object. Nothing that the value points to may change afterwards.
func Put[T any, P interface {
	*T
	metav1.Object
}](t *Table, value T) {
	object := P(&value)
	after := &entry{namespace: object.GetNamespace(), name: object.GetName(), build: func() metav1.Object { return P(new(value)) }}
	if event, ok := any(object).(*corev1.Event); ok {
		after.field = eventFields(event).Get
	}
	t.cluster.record(&t.history, t.entries[after.key()], after)
	t.entries[after.key()] = after
}

// Get is an object as callers see it, or nil.
func (t *Table) Get(namespace, name string) metav1.Object {
	if found := t.entries[namespace+"/"+name]; found != nil {
		return found.object()
	}
	return nil
}

// Remove withdraws an object, if it is there.
func (t *Table) Remove(namespace, name string) {
	t.cluster.withdraw(&t.history, t.entries[namespace+"/"+name])
	delete(t.entries, namespace+"/"+name)
}

func (t *Table) beat() time.Time {
	if t.Heartbeat == nil {
		return time.Time{}
	}
	return t.Heartbeat(time.Now())
}

func (t *Table) shown() []*entry { return slices.Collect(maps.Values(t.entries)) }

func (t *Table) list(asked call) (any, error) {
	t.beat()
	return t.cluster.page(asked, t.String(), t.Kind, t.shown())
}

func (t *Table) get(asked call) (any, error) {
	t.beat()
	if found := t.Get(asked.PathValue("namespace"), asked.PathValue("name")); found != nil {
		return found, nil
	}
	return nil, notFound(t.WithResource(t.Plural).GroupResource().String(), asked)
}
