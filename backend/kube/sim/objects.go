package kubesim

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"

	"pooldeck/backend/sim"
)

func notFound(resource string, asked call) error {
	return apierrors.NewNotFound(schema.ParseGroupResource(resource), asked.PathValue("name"))
}

func (c *cluster) getNode(asked call) (any, error) {
	if found := c.node(asked.PathValue("name")); found != nil {
		return found.shown.object(), nil
	}
	return nil, notFound("nodes", asked)
}

func (c *cluster) patchNode(asked call) (any, error) {
	found := c.node(asked.PathValue("name"))
	if found == nil {
		return nil, notFound("nodes", asked)
	}
	if kind := types.PatchType(asked.Header.Get("Content-Type")); kind != types.StrategicMergePatchType && kind != types.MergePatchType {
		return nil, apierrors.NewGenericServerResponse(http.StatusUnsupportedMediaType, "patch", corev1.Resource("nodes"), found.Name, "", 0, false)
	}
	var patch map[string]map[string]bool
	err := json.Unmarshal(asked.body, &patch)
	cordoned, given := patch["spec"]["unschedulable"]
	if err != nil || !given || len(patch) > 1 || len(patch["spec"]) > 1 {
		return nil, errors.New("the sandbox can change only a node's spec.unschedulable")
	}
	if asked.dryRun() {
		patched := found.nodeState
		patched.setCordoned(cordoned, c.now)
		return patched.object(), nil
	}
	found.setCordoned(cordoned, c.now)
	c.commit()
	return found.shown.object(), nil
}

func (c *cluster) pod(asked call) *pod {
	return sim.Find(c.pods, func(p *pod) bool {
		return p.name == asked.PathValue("name") && p.owner.namespace == asked.PathValue("namespace")
	})
}

func (c *cluster) getPod(asked call) (any, error) {
	if found := c.pod(asked); found != nil {
		return found.shown.object(), nil
	}
	return nil, notFound("pods", asked)
}

func (c *cluster) evict(asked call) (any, error) {
	var eviction policyv1.Eviction
	if _, _, err := scheme.Codecs.UniversalDeserializer().Decode(asked.body, nil, &eviction); err != nil {
		return nil, err
	}
	if eviction.Name != asked.PathValue("name") {
		return nil, errors.New("name in URL does not match name in Eviction object")
	}
	found := c.pod(asked)
	if found == nil {
		return nil, notFound("pods", asked)
	}
	if w := found.owner; c.guarded(found) {
		refusal := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 0)
		refusal.ErrStatus.Details.Causes = []metav1.StatusCause{{
			Type:    policyv1.DisruptionBudgetCause,
			Message: fmt.Sprintf("The disruption budget %s needs %d healthy pods and has %d currently", w.name, w.minAvailable, c.healthy(w)),
		}}
		return nil, refusal
	}
	dryRun := asked.dryRun() || eviction.DeleteOptions != nil && len(eviction.DeleteOptions.DryRun) > 0
	if !found.stopping() && !dryRun {
		found.goneAt = c.now.Add(c.step)
		c.commit()
	}
	return metav1.Status{TypeMeta: statusType, Status: metav1.StatusSuccess, Code: http.StatusCreated}, nil
}

func (c *cluster) getDaemonSet(asked call) (any, error) {
	for _, w := range c.workloads {
		if w.kind == daemonSet && w.name == asked.PathValue("name") && w.namespace == asked.PathValue("namespace") {
			return appsv1.DaemonSet{TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: daemonSet}, ObjectMeta: w.meta()}, nil
		}
	}
	return nil, notFound("daemonsets.apps", asked)
}
