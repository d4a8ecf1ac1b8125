package kube

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

// Query picks objects of any resource, which are read into the caller's own type.
type Query struct {
	Resource schema.GroupVersionResource
	// Namespace is empty for all of them.
	Namespace      string
	Fields, Labels string
	// FromCache takes the API server's own copy, which may be a moment behind, and costs it far less.
	FromCache bool
}

func (q Query) path() string {
	root := "/apis/" + q.Resource.GroupVersion().String()
	if q.Resource.Group == "" {
		root = "/api/" + q.Resource.Version
	}
	if q.Namespace != "" {
		root = path.Join(root, "namespaces", q.Namespace)
	}
	return path.Join(root, q.Resource.Resource)
}

var errNotKubernetes = errors.New("the reply is not from a Kubernetes API")

// Read makes a call of the dynamic client that is safe to repeat. doing completes "cannot …".
func Read[T any](ctx context.Context, c *Client, doing string, call func(dynamic.Interface) (T, error)) (T, error) {
	return read(ctx, c, doing, func() (T, error) { return call(c.dynamic) })
}

// Write makes one try of a call of the dynamic client. If that may have landed, its error is [backend.KindLost].
func (c *Client) Write(doing string, call func(dynamic.Interface) error) error {
	if err := call(c.dynamic); err != nil {
		return c.failure(doing, err, true)
	}
	return nil
}

// Decode reads what the dynamic client gave into a type of the caller's.
func Decode[Object any](from any) (object Object, err error) {
	if err := json.Unmarshal(wire.JSON(from), &object); err != nil {
		return object, wire.Unanswered(err, false)
	}
	return object, nil
}

// Versions lists the versions in which an API group is served. Every user may ask
// that, whereas a resource that is denied gives 403 whether or not it exists.
func (c *Client) Versions(ctx context.Context, group string) (versions []string, err error) {
	doing := "look for " + group
	err = c.unlessSilent(ctx, doing, func(ctx context.Context) error {
		found, err := read(ctx, c, doing, func() (found metav1.APIGroup, err error) {
			if err = c.getJSON(ctx, "/apis/"+group, metav1.ListOptions{}, &found); err == nil && found.Name != group {
				err = errNotKubernetes
			}
			return found, err
		})
		versions = backend.Map(found.Versions, func(served metav1.GroupVersionForDiscovery) string { return served.Version })
		return err
	})
	if backend.KindOf(err) == backend.KindNotFound {
		return nil, nil
	}
	return versions, err
}

func (c *Client) getJSON(ctx context.Context, path string, options metav1.ListOptions, into any) error {
	result := c.core.Get().AbsPath(path).SetHeader("Accept", "application/json").VersionedParams(&options, scheme.ParameterCodec).Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	body, _ := result.Raw() // its error is the one above
	return json.Unmarshal(body, into)
}

type customPage[Object any] struct {
	Kind            string `json:"kind"`
	metav1.ListMeta `json:"metadata"`
	Items           []Object `json:"items"`
}

// eachCustom decodes a page once, into the fields that are used. The dynamic client would first make maps of it all.
func eachCustom[Object any](ctx context.Context, c *Client, query Query, keep func(Object)) (version string, err error) {
	options := metav1.ListOptions{FieldSelector: query.Fields, LabelSelector: query.Labels}
	if query.FromCache {
		options.ResourceVersion = "0"
	}
	return eachPage(ctx, c, query.Resource.Resource, options, func(ctx context.Context, options metav1.ListOptions) (*customPage[Object], error) {
		page := &customPage[Object]{}
		err := c.getJSON(ctx, query.path(), options, page)
		if err == nil && !strings.HasSuffix(page.Kind, "List") {
			err = errNotKubernetes
		}
		return page, err
	}, func(page *customPage[Object]) {
		for _, item := range page.Items {
			keep(item)
		}
	})
}

// List reads all that a query picks.
func List[Object any](ctx context.Context, c *Client, query Query) (objects []Object, err error) {
	_, err = eachCustom(ctx, c, query, func(object Object) { objects = append(objects, object) })
	return objects, err
}

// Copy is a reduced copy of the objects that a query picks.
type Copy[Object metav1.Object, Kept any] struct{ mirror mirror[Object, Kept] }

// NewCopy makes no call. reduce reports false for an object that is of no interest.
func NewCopy[Object metav1.Object, Kept any](c *Client, query Query, reduce func(Object) (Kept, bool)) *Copy[Object, Kept] {
	return &Copy[Object, Kept]{mirror[Object, Kept]{client: c, resource: query.Resource.Resource, custom: &query, reduce: reduce}}
}

// Load fills the copy once. It gives up on a cluster that is silent for [SilenceLimit].
func (c *Copy[Object, Kept]) Load(ctx context.Context) { c.mirror.load(ctx) }

// Follow keeps the copy current until ctx ends, also after it could not be listed.
func (c *Copy[Object, Kept]) Follow(ctx context.Context, changed func()) {
	c.mirror.followOn(ctx, changed)
}

// Answered reports whether the copy has been filled, or has failed.
func (c *Copy[Object, Kept]) Answered() bool {
	c.mirror.mu.Lock()
	defer c.mirror.mu.Unlock()
	return c.mirror.state.answered()
}

// Items are in order of name.
func (c *Copy[Object, Kept]) Items() ([]Kept, error) {
	state := c.mirror.current()
	if state.failure != nil {
		return nil, state.failure
	}
	return backend.Map(slices.Sorted(maps.Keys(state.kept)), func(key string) Kept { return state.kept[key] }), nil
}
