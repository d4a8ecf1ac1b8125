package kubesim

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"pooldeck/backend/sim"
)

func (w *world) watchNodes(version string) watch.Interface {
	if version == "" {
		list, err := w.api.CoreV1().Nodes().List(w.Context(), metav1.ListOptions{})
		w.check(err)
		version = list.ResourceVersion
	}
	opened, err := w.api.CoreV1().Nodes().Watch(w.Context(), metav1.ListOptions{ResourceVersion: version, TimeoutSeconds: new(int64(60)), AllowWatchBookmarks: true})
	w.check(err)
	// Otherwise the client may wait for ever to hand over the context's error.
	w.Cleanup(opened.Stop)
	return opened
}

func (w *world) wantEvents(opened watch.Interface, want ...watch.EventType) (events []watch.Event) {
	w.Helper()
	var got []watch.EventType
	for more := true; more; {
		synctest.Wait()
		select {
		case event, open := <-opened.ResultChan():
			more = open
			if open {
				events, got = append(events, event), append(got, event.Type)
			}
		default:
			more = false
		}
	}
	if !slices.Equal(got, want) {
		w.Fatalf("got %v, want %v", got, want)
	}
	return events
}

func (w *world) wantReady(event watch.Event, status corev1.ConditionStatus, since time.Time) {
	w.Helper()
	conditions := event.Object.(*corev1.Node).Status.Conditions
	if ready := conditions[len(conditions)-1]; ready.Status != status || !ready.LastTransitionTime.Time.Equal(since) {
		w.Errorf("got %+v, want %s since %s", ready, status, since)
	}
}

func TestAWatchFollowsANodesLife(t *testing.T) {
	inWorld(t, "staging", func(w *world) {
		nodes, start := w.watchNodes(""), time.Now()
		w.wantEvents(nodes)
		w.grow("web", "m6i.xlarge", 1)
		machine := &w.machines[len(w.machines)-1]
		machine.Kubelet, machine.Gone = sim.Booting(start, step), start.Add(3*step)
		machine.DeadSince = start.Add(2 * step)
		w.cluster.Wake(start)
		w.wantEvents(nodes)
		time.Sleep(step / 3)
		w.wantReady(w.wantEvents(nodes, watch.Added)[0], corev1.ConditionFalse, time.Now())
		time.Sleep(2 * step / 3)
		w.wantReady(w.wantEvents(nodes, watch.Modified)[0], corev1.ConditionTrue, time.Now())
		time.Sleep(step)
		w.wantReady(w.wantEvents(nodes, watch.Modified)[0], corev1.ConditionUnknown, time.Now())
		time.Sleep(step)
		w.wantEvents(nodes, watch.Deleted)

		asked := w.asked
		time.Sleep(time.Minute)
		last := w.wantEvents(nodes, watch.Bookmark)[0].Object.(*corev1.Node)
		if _, open := <-nodes.ResultChan(); open {
			w.Error("the watch outlived its timeout")
		}
		w.wantEvents(w.watchNodes(last.ResourceVersion))
		if w.asked != asked {
			w.Errorf("idle watches asked the cloud %d times", w.asked-asked)
		}
	})
}

func TestAPodThatStopsMatchingIsDeleted(t *testing.T) {
	inWorld(t, "shop", func(w *world) {
		options := metav1.ListOptions{FieldSelector: "spec.nodeName=,status.phase=Pending", ResourceVersion: "0"}
		list, err := w.api.CoreV1().Pods("").List(w.Context(), options)
		w.check(err)
		w.grow("gpu", "g5.xlarge", 2, "nvidia.com/gpu=true:NoSchedule")
		w.wantPods("gpu-inference", "spec.nodeName=", 1)
		options.ResourceVersion = list.ResourceVersion
		waiting, err := w.api.CoreV1().Pods("").Watch(w.Context(), options)
		w.check(err)
		defer waiting.Stop()
		w.wantEvents(waiting, watch.Deleted, watch.Deleted, watch.Modified)
	})
}

func TestAWatchFromALostVersionIsGone(t *testing.T) {
	inWorld(t, "staging", func(w *world) {
		for _, version := range []string{"1", "999999"} {
			if status := w.wantEvents(w.watchNodes(version), watch.Error)[0].Object.(*metav1.Status); status.Code != 410 {
				w.Errorf("from %s: %+v", version, status)
			}
		}
	})
}

func TestPodsOnADeadNodeNeverStop(t *testing.T) {
	inWorld(t, "staging", func(w *world) {
		w.machines[2].DeadSince = time.Now()
		stranded := w.pods("storefront", "spec.nodeName=web-2,status.phase=Running")
		if len(stranded) != 2 || stranded[0].Status.Conditions[1].Status != corev1.ConditionFalse || stranded[0].DeletionTimestamp != nil {
			w.Fatalf("stranded: %v", stranded)
		}
		w.check(w.api.PolicyV1().Evictions("shop").Evict(w.Context(), &policyv1.Eviction{ObjectMeta: stranded[0].ObjectMeta}))
		w.wantPods("storefront", "", 9)
		time.Sleep(time.Hour)
		w.wantPods("storefront", "", 10)
		w.wantPods("storefront", "spec.nodeName=web-2", 2)
		w.machines[2].Gone = time.Now()
		w.wantPods("storefront", "", 8)
	})
}

func TestDeniedAndSilent(t *testing.T) {
	inWorld(t, "staging", func(w *world) {
		w.cluster.Deny("list pods", "watch nodes")
		_, listErr := w.api.CoreV1().Pods("").List(w.Context(), metav1.ListOptions{})
		_, watchErr := w.api.CoreV1().Nodes().Watch(w.Context(), metav1.ListOptions{})
		_, allowedErr := w.api.CoreV1().Nodes().List(w.Context(), metav1.ListOptions{})
		if !apierrors.IsForbidden(listErr) || !apierrors.IsForbidden(watchErr) || allowedErr != nil {
			w.Errorf("list pods: %v; watch nodes: %v; list nodes: %v", listErr, watchErr, allowedErr)
		}
		w.cluster.Silence(true)
		ctx, cancel := context.WithTimeout(w.Context(), time.Hour)
		defer cancel()
		if _, err := w.api.CoreV1().Nodes().List(ctx, metav1.ListOptions{}); !errors.Is(err, context.DeadlineExceeded) {
			w.Errorf("a silent cluster gave %v", err)
		}
	})
}
