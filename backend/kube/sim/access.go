package kubesim

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"pooldeck/backend/sim"
)

func (c *cluster) Deny(requests ...string) { c.denied.Store(&requests) }

func (c *cluster) Silence(silent bool) {
	c.silent.Store(silent)
	c.alarm.ring()
}

func (c *cluster) denies(verb, resource string) bool {
	denied := c.denied.Load()
	// Discovery, and asking what one may do, are open to all.
	if denied == nil || resource == "" || resource == "selfsubjectaccessreviews" {
		return false
	}
	return slices.Contains(*denied, verb+" "+resource) || slices.Contains(*denied, "*")
}

// unserved answers for a kind that the cluster lacks. A caller without the right is not told so.
func (c *cluster) unserved(asked call) (any, error) {
	verb := strings.ToLower(asked.Method)
	switch {
	case asked.Method == http.MethodPost:
		verb = "create"
	case isTrue(asked.URL.Query().Get("watch")):
		verb = "watch"
	case asked.Method == http.MethodGet && asked.PathValue("name") == "":
		verb = "list"
	}
	if err := c.authorize(asked.Request, verb, asked.PathValue("resource")); err != nil {
		return nil, err
	}
	return c.discover(asked)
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
		fmt.Errorf("User %q cannot %s resource %q in API group %q %s", sim.KubeUser, verb, resource, denied.Group, scope)) //nolint:staticcheck // The API server's own words.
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
