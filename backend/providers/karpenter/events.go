package karpenter

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pooldeck/backend"
	"pooldeck/backend/internal/gitops"
	"pooldeck/backend/internal/mask"
	"pooldeck/backend/kube"
)

const origin = "Karpenter"

// Events gives the conditions too, because Kubernetes forgets an event after an hour.
func (r *resident) Events(ctx context.Context, pool backend.Pool) (events []backend.Event, err error) {
	at, err := r.find(ctx, pool.Ref)
	if err != nil {
		return nil, err
	}
	definition, err := at.definition(ctx)
	if backend.KindOf(err) == backend.KindNotFound {
		definition = &nodePool{} // its claims may still have events
	} else if err != nil {
		return nil, err
	}
	events = gitops.Edits("NodePool", definition)
	for _, condition := range definition.Status.Conditions {
		events = append(events, backend.Event{
			At: condition.LastTransitionTime.UTC(), Origin: origin, Status: condition.Reason, Failed: condition.Status == metav1.ConditionFalse,
			Summary: fmt.Sprintf("%s became %s", condition.Type, condition.Status), Detail: mask.Text(condition.Message),
		})
	}
	for _, query := range []kube.Query{ownEvents, podEvents} {
		listed, err := kube.List[*corev1.Event](ctx, at.Client, query)
		if err != nil {
			return events, err
		}
		for _, e := range listed {
			refused, _ := reduceRefusal(e)
			if e.InvolvedObject.Kind == "NodePool" && definition.Status.Conditions.of(e.Reason).LastTransitionTime.Sub(lastSeen(e)).Abs() <= resetLag {
				continue // the condition has just said so
			}
			if slices.Contains(refused.pools, at.name) || query == ownEvents && poolOf(e.InvolvedObject) == at.name {
				events = append(events, eventOf(e))
			}
		}
	}
	slices.SortStableFunc(events, func(a, b backend.Event) int { return b.At.Compare(a.At) })
	return events, nil
}

func eventOf(e *corev1.Event) backend.Event {
	event := backend.Event{
		At: lastSeen(e).UTC(), Origin: origin, Status: e.Reason, Failed: e.Type == corev1.EventTypeWarning,
		Summary: mask.Text(e.Message), Detail: e.InvolvedObject.Kind + " " + e.InvolvedObject.Name,
	}
	if e.Count > 1 {
		event.Detail += fmt.Sprintf(", %d times", e.Count)
	}
	return event
}
