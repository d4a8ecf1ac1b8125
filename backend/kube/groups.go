package kube

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pooldeck/backend"
)

// Groups lists the API groups that the cluster serves, which every user may ask.
func (c *Client) Groups(ctx context.Context) ([]string, error) {
	list, err := read(ctx, c, "list the API groups", func() (list metav1.APIGroupList, err error) {
		if err = c.getJSON(ctx, "/apis", metav1.ListOptions{}, &list); err == nil && list.Kind != "APIGroupList" {
			err = errNotKubernetes
		}
		return list, err
	})
	return backend.Map(list.Groups, func(group metav1.APIGroup) string { return group.Name }), err
}
