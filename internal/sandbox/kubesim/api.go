package kubesim

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
)

const maxBodyBytes = 1 << 20

// call is a request with its body read.
type call struct {
	*http.Request
	body []byte
}

func (c call) dryRun() bool { return c.URL.Query().Has("dryRun") }

// answer gives the object to send, and runs with the cluster locked and caught up.
type answer func(call) (any, error)

func (c *cluster) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, answer := range map[string]answer{
		"POST /apis/authorization.k8s.io/v1/selfsubjectaccessreviews": reviewAccess,
		"GET /api/v1/namespaces":                                          c.listNamespaces,
		"GET /api/v1/nodes":                                               c.listNodes,
		"GET /api/v1/nodes/{name}":                                        c.getNode,
		"PATCH /api/v1/nodes/{name}":                                      c.patchNode,
		"GET /api/v1/pods":                                                c.listPods,
		"GET /api/v1/namespaces/{namespace}/pods":                         c.listPods,
		"GET /api/v1/namespaces/{namespace}/pods/{name}":                  c.getPod,
		"POST /api/v1/namespaces/{namespace}/pods/{name}/eviction":        c.evict,
		"GET /apis/apps/v1/namespaces/{namespace}/daemonsets/{name}":      c.getDaemonSet,
		"GET /apis/policy/v1/poddisruptionbudgets":                        c.listBudgets,
		"GET /apis/policy/v1/namespaces/{namespace}/poddisruptionbudgets": c.listBudgets,
		"/": discover,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, request *http.Request) { c.serve(w, request, answer) })
	}
	return mux
}

func (c *cluster) serve(w http.ResponseWriter, request *http.Request, answer answer) {
	code := http.StatusOK
	if request.Method == http.MethodPost {
		code = http.StatusCreated
	}
	reply, err := c.run(request, answer)
	if err != nil {
		refusal, ok := errors.AsType[*apierrors.StatusError](err)
		if !ok {
			refusal = apierrors.NewBadRequest(err.Error())
		}
		refusal.ErrStatus.TypeMeta = statusType
		reply, code = refusal.ErrStatus, int(refusal.ErrStatus.Code)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(reply)
}

func (c *cluster) run(request *http.Request, answer answer) (any, error) {
	body, err := io.ReadAll(io.LimitReader(request.Body, maxBodyBytes))
	if err != nil {
		return nil, err
	}
	machines := c.machines()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.catchUp(machines)
	return answer(call{request, body})
}

var statusType = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}

func notFound(resource string, asked call) error {
	return apierrors.NewNotFound(schema.ParseGroupResource(resource), asked.PathValue("name"))
}

func (c *cluster) getNode(asked call) (any, error) {
	if found := c.node(asked.PathValue("name")); found != nil {
		return found.object(), nil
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
	patched := *found
	patched.cordoned = cordoned
	if !asked.dryRun() {
		found.cordoned = cordoned
	}
	return patched.object(), nil
}

func (c *cluster) pod(asked call) *pod {
	for _, p := range c.pods {
		if p.name == asked.PathValue("name") && p.owner.namespace == asked.PathValue("namespace") {
			return p
		}
	}
	return nil
}

func (c *cluster) getPod(asked call) (any, error) {
	if found := c.pod(asked); found != nil {
		return found.object(c.now), nil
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
	w := found.owner
	if healthy := c.healthy(w); found.running(c.now) && !found.stopping() && healthy <= w.minAvailable {
		refusal := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 0)
		refusal.ErrStatus.Details.Causes = []metav1.StatusCause{{
			Type:    policyv1.DisruptionBudgetCause,
			Message: fmt.Sprintf("The disruption budget %s needs %d healthy pods and has %d currently", w.name, w.minAvailable, healthy),
		}}
		return nil, refusal
	}
	dryRun := asked.dryRun() || eviction.DeleteOptions != nil && len(eviction.DeleteOptions.DryRun) > 0
	if !found.stopping() && !dryRun {
		found.goneAt = c.now.Add(c.step)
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
