//go:build integration

package kubetest

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

// RunController starts a program whose KUBECONFIG logs in as the administrator.
// The end of its log is shown if the test fails.
func (s *Server) RunController(t testing.TB, name string, env ...string) *Process {
	t.Helper()
	dir := t.TempDir()
	p := runWith(t, dir, append(env, "KUBECONFIG="+s.adminKubeconfig(t, dir)), name)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(p.tail())
		}
	})
	return p
}

func (s *Server) adminKubeconfig(t testing.TB, dir string) string {
	logins, path := s.logins(map[string]string{"admin": s.Config.BearerToken}), filepath.Join(dir, "kubeconfig")
	logins.CurrentContext = "admin"
	check(t, clientcmd.WriteToFile(logins, path))
	return path
}

// RunWorkloads starts what makes a Deployment run: Kubernetes' scheduler and
// controllers, which open no port, and a stand-in for every node's kubelet.
// Install CRDs first, so that the garbage collector knows them from its start.
func (s *Server) RunWorkloads(t testing.TB) {
	t.Helper()
	dir := t.TempDir()
	flags := []string{"--kubeconfig=" + s.adminKubeconfig(t, dir), "--secure-port=0", "--leader-elect=false"}
	run(t, dir, "kube-scheduler", flags...)
	run(t, dir, "kube-controller-manager", append(flags, "--controllers=deployment,replicaset,disruption,garbagecollector,podgc")...)

	api, ended := kubernetes.NewForConfigOrDie(s.Config), make(chan struct{})
	go func() {
		defer close(ended)
		// What fails in one round, as a conflict does, is tried in the next.
		for ctx := t.Context(); ctx.Err() == nil; time.Sleep(2 * pollPause) {
			readyNodes(ctx, api)
			runPods(ctx, api)
		}
	}()
	t.Cleanup(func() { <-ended })
}

func readyNodes(ctx context.Context, api kubernetes.Interface) {
	nodes, err := api.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	for _, node := range nodes.Items {
		if len(node.Status.Conditions) == 0 {
			now := metav1.Now()
			node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: now, LastTransitionTime: now}}
			_, _ = api.CoreV1().Nodes().UpdateStatus(ctx, &node, metav1.UpdateOptions{})
		}
	}
}

func runPods(ctx context.Context, api kubernetes.Interface) {
	bound, err := api.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName!="})
	if err != nil {
		return
	}
	for _, pod := range bound.Items {
		pods := api.CoreV1().Pods(pod.Namespace)
		switch {
		case pod.DeletionTimestamp != nil:
			_ = pods.Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0))
		case pod.Status.Phase == corev1.PodPending:
			now := metav1.Now()
			pod.Status.Phase, pod.Status.StartTime = corev1.PodRunning, &now
			pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: now})
			_, _ = pods.UpdateStatus(ctx, &pod, metav1.UpdateOptions{})
		}
	}
}
