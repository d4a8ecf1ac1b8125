package kube

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

const (
	pageSize   = 500
	unfinished = "status.phase!=Succeeded,status.phase!=Failed"
)

// Read lists the cluster's nodes, pods and disruption budgets. It does without
// pods that are denied to it, and budgets that cannot be read, and says so.
func (c *Client) Read(ctx context.Context) (*Inventory, error) {
	builder := newInventoryBuilder()
	if _, err := eachObject(ctx, c, "nodes", metav1.ListOptions{}, c.api().CoreV1().Nodes().List, builder.addNode); err != nil {
		return nil, err
	}
	_, err := eachObject(ctx, c, "pods", metav1.ListOptions{FieldSelector: unfinished}, c.api().CoreV1().Pods("").List, builder.addPod)
	if backend.KindOf(err) == backend.KindDenied {
		builder.allPods, builder.PodsErr = false, c.failure("list pods", err, false)
	} else if err != nil {
		return nil, err
	}
	budgets := c.api().PolicyV1().PodDisruptionBudgets("").List
	if _, err := eachObject(ctx, c, "disruption budgets", metav1.ListOptions{}, budgets, builder.addBudget); err != nil {
		builder.budgetsUnread = err.Error()
	}
	return builder.Inventory, nil
}

type listPage interface {
	runtime.Object
	metav1.ListInterface
}

// eachObject is [eachPage] for the types of client-go.
func eachObject[Page listPage, Object any](
	ctx context.Context, c *Client, what string, options metav1.ListOptions,
	list func(context.Context, metav1.ListOptions) (Page, error), keep func(Object),
) (version string, err error) {
	return eachPage(ctx, c, what, options, list, func(page Page) {
		_ = meta.EachListItem(page, func(item runtime.Object) error { // it is a list, and this never fails
			if object, ok := item.(Object); ok {
				keep(object)
			}
			return nil
		})
	})
}

// eachPage holds one page at a time, since whole pods are large. It returns the version to watch from.
func eachPage[Page metav1.ListInterface](
	ctx context.Context, c *Client, what string, options metav1.ListOptions,
	list func(context.Context, metav1.ListOptions) (Page, error), keep func(Page),
) (version string, err error) {
	options.Limit = pageSize
	err = wire.Pages("", func(token string) (string, error) {
		if token != "" {
			options.Continue, options.ResourceVersion = token, ""
		}
		page, err := read(ctx, c, "list "+what, func() (Page, error) { return list(ctx, options) })
		if err != nil {
			return "", err
		}
		keep(page)
		version = page.GetResourceVersion()
		return page.GetContinue(), nil
	})
	if !errors.Is(err, wire.ErrTooManyPages) {
		return version, err
	}
	return "", backend.Errorf(backend.KindUnreachable, "the list of %s did not end within the limit of %d pages", what, wire.MaxPages).
		WithRemedy("check any proxy in front of the cluster")
}
