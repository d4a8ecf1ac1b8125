package kubesim

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type list struct {
	metav1.TypeMeta
	Metadata metav1.ListMeta `json:"metadata"`
	Items    []metav1.Object `json:"items"`
}

func (c *cluster) listNamespaces(asked call) (any, error) {
	names := map[string]bool{metav1.NamespaceDefault: true}
	for _, w := range c.workloads {
		names[w.namespace] = true
	}
	var entries []*entry
	for name := range names {
		entries = append(entries, &entry{name: name, build: func() metav1.Object {
			return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.NamespaceStatus{Phase: corev1.NamespaceActive}}
		}})
	}
	return c.page(asked, "v1", "Namespace", entries)
}

func (c *cluster) shownNodes() (entries []*entry) {
	for _, n := range c.nodes {
		entries = append(entries, n.shown)
	}
	return entries
}

func (c *cluster) shownPods() (entries []*entry) {
	for _, p := range c.pods {
		entries = append(entries, p.shown)
	}
	return entries
}

func (c *cluster) listNodes(asked call) (any, error) {
	return c.page(asked, "v1", "Node", c.shownNodes())
}

func (c *cluster) listPods(asked call) (any, error) { return c.page(asked, "v1", "Pod", c.shownPods()) }

func (c *cluster) listBudgets(asked call) (any, error) {
	var entries []*entry
	for _, w := range c.workloads {
		if w.minAvailable > 0 {
			entries = append(entries, &entry{namespace: w.namespace, name: w.name, build: func() metav1.Object { return new(c.budget(w)) }})
		}
	}
	return c.page(asked, "policy/v1", "PodDisruptionBudget", entries)
}

// page selects, and continues after the key that ended the last page. Every
// page has the first one's version, so that a watch from there misses nothing.
func (c *cluster) page(asked call, apiVersion, kind string, entries []*entry) (any, error) {
	query := asked.URL.Query()
	selected, err := selectionOf(asked.Request, kind)
	if err != nil {
		return nil, err
	}
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "0"))
	if err != nil {
		return nil, err
	}
	// The API server answers this from its cache, whole.
	if query.Get("resourceVersion") == "0" {
		limit = 0
	}
	version, last, _ := strings.Cut(cmp.Or(query.Get("continue"), strconv.Itoa(c.version)), ":")
	reply := list{
		TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: kind + "List"},
		Metadata: metav1.ListMeta{ResourceVersion: version}, Items: []metav1.Object{},
	}
	entries = slices.DeleteFunc(entries, func(e *entry) bool { return !selected.includes(e) || e.key() <= last })
	slices.SortFunc(entries, func(a, b *entry) int { return cmp.Compare(a.key(), b.key()) })
	if limit > 0 && len(entries) > limit {
		entries = entries[:limit]
		reply.Metadata.Continue = version + ":" + entries[limit-1].key()
	}
	for _, e := range entries {
		reply.Items = append(reply.Items, e.object())
	}
	return reply, nil
}
