package kube

import (
	"context"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubectl/pkg/drain"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

// Cordoned reads whether each node is closed to new pods. A node that the
// cluster does not have is a [backend.KindNotFound].
func (c *Client) Cordoned(ctx context.Context, nodes []string) (map[string]bool, error) {
	found, err := c.getNodes(ctx, nodes)
	if err != nil {
		return nil, err
	}
	cordoned := make(map[string]bool, len(found))
	for _, node := range found {
		cordoned[node.Name] = node.Spec.Unschedulable
	}
	return cordoned, nil
}

// Cordon closes nodes to new pods, or opens them. It finds them all before it
// changes any, and is safe to repeat. If it stops part of the way, the error
// names the nodes that were changed.
func (c *Client) Cordon(ctx context.Context, nodes []string, cordoned bool) error {
	found, err := c.getNodes(ctx, nodes)
	if err != nil {
		return err
	}
	verb := "uncordon"
	if cordoned {
		verb = "cordon"
	}
	var changed []string
	for _, node := range found {
		helper := drain.NewCordonHelper(node)
		if !helper.UpdateIfRequired(cordoned) {
			continue
		}
		if err, _ := helper.PatchOrReplaceWithContext(ctx, c.api(), false); err != nil {
			failure := c.failure(verb+" "+node.Name, err, true)
			if len(changed) == 0 {
				return failure
			}
			return withNote(failure, "already "+verb+"ed: "+backend.Some(changed))
		}
		changed = append(changed, node.Name)
	}
	return nil
}

func (c *Client) getNode(ctx context.Context, name string) (*corev1.Node, error) {
	if name == "" {
		return nil, &backend.Error{Kind: backend.KindNotFound, Message: "a node has no name in Kubernetes", Remedy: "wait for it to join, or leave it out"}
	}
	return read(ctx, c, "read node "+name, func() (*corev1.Node, error) { return c.api().CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{}) })
}

func (c *Client) getNodes(ctx context.Context, names []string) ([]*corev1.Node, error) {
	return forEach(distinct(names), func(name string) (*corev1.Node, error) { return c.getNode(ctx, name) })
}

// existingNodes leaves out those that have gone.
func (c *Client) existingNodes(ctx context.Context, names []string) ([]*corev1.Node, error) {
	return wire.ReadEach(distinct(names), callBudget.InFlight, func(name string) (*corev1.Node, error) { return c.getNode(ctx, name) })
}

// forEach makes a call for each item, several at a time, and keeps their order.
func forEach[Item, Result any](items []Item, call func(Item) (Result, error)) ([]Result, error) {
	results := make([]Result, len(items))
	var group errgroup.Group
	group.SetLimit(callBudget.InFlight)
	for i, item := range items {
		group.Go(func() (err error) {
			results[i], err = call(item)
			return err
		})
	}
	return results, group.Wait()
}
