package kubesim

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func (c *cluster) Deny(requests ...string) { c.denied.Store(&requests) }

func (c *cluster) Silence(silent bool) {
	c.silent.Store(silent)
	c.alarm.ring()
}

func (c *cluster) denies(verb, resource string) bool {
	denied := c.denied.Load()
	return denied != nil && slices.Contains(*denied, verb+" "+resource)
}

func (c *cluster) authorize(request *http.Request, verb, resource string) error {
	if !c.denies(verb, resource) {
		return nil
	}
	scope := "at the cluster scope"
	if namespace := request.PathValue("namespace"); namespace != "" {
		scope = fmt.Sprintf("in the namespace %q", namespace)
	}
	parent, _, _ := strings.Cut(resource, "/")
	denied := schema.GroupResource{Resource: parent}
	if path, grouped := strings.CutPrefix(request.URL.Path, "/apis/"); grouped {
		denied.Group, _, _ = strings.Cut(path, "/")
	}
	return apierrors.NewForbidden(denied, request.PathValue("name"),
		fmt.Errorf("User %q cannot %s resource %q in API group %q %s", "sandbox", verb, resource, denied.Group, scope)) //nolint:staticcheck // The API server's own words.
}

// holdWhileSilent returns once the cluster answers again, and drops a caller who gives up first.
func (c *cluster) holdWhileSilent(ctx context.Context) {
	for {
		rung, _ := c.alarm.next()
		if !c.silent.Load() {
			return
		}
		select {
		case <-rung:
		case <-ctx.Done():
			panic(http.ErrAbortHandler)
		}
	}
}
