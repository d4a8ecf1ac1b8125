package kube

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
	stock := newStocktake()
	err := eachPage(ctx, c, "nodes", metav1.ListOptions{}, c.api().CoreV1().Nodes().List, func(page *corev1.NodeList) {
		for i := range page.Items {
			stock.addNode(&page.Items[i])
		}
	})
	if err != nil {
		return nil, err
	}
	err = eachPage(ctx, c, "pods", metav1.ListOptions{FieldSelector: unfinished}, c.api().CoreV1().Pods("").List, func(page *corev1.PodList) {
		for i := range page.Items {
			stock.addPod(&page.Items[i])
		}
	})
	if backend.KindOf(err) == backend.KindDenied {
		stock.allPods, stock.PodsErr = false, c.failure("list pods", err, false)
	} else if err != nil {
		return nil, err
	}
	err = eachPage(ctx, c, "disruption budgets", metav1.ListOptions{}, c.api().PolicyV1().PodDisruptionBudgets("").List, func(page *policyv1.PodDisruptionBudgetList) {
		for i := range page.Items {
			stock.addBudget(&page.Items[i])
		}
	})
	if err != nil {
		stock.budgetsUnread = err.Error()
	}
	return stock.Inventory, nil
}

// eachPage holds one page at a time, since whole pods are large.
func eachPage[Page metav1.ListInterface](
	ctx context.Context, c *Client, what string, options metav1.ListOptions,
	list func(context.Context, metav1.ListOptions) (Page, error), keep func(Page),
) error {
	options.Limit = pageSize
	err := wire.Pages("", func(token string) (string, error) {
		if token != "" {
			options.Continue, options.ResourceVersion = token, ""
		}
		page, err := read(ctx, c, "list "+what, func() (Page, error) { return list(ctx, options) })
		if err != nil {
			return "", err
		}
		keep(page)
		return page.GetContinue(), nil
	})
	if !errors.Is(err, wire.ErrTooManyPages) {
		return err
	}
	return &backend.Error{
		Kind:    backend.KindUnreachable,
		Message: fmt.Sprintf("the list of %s did not end within the limit of %d pages", what, wire.MaxPages),
		Remedy:  "check any proxy before the cluster",
	}
}
