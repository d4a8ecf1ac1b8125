package kubesim

import (
	"errors"
	"io"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"pooldeck/backend/sim"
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

// route is what a request does, in the words of RBAC.
type route struct {
	pattern, verb, resource string
	answer                  answer
}

const namespace = "/namespaces/{namespace}"

func (c *cluster) route() {
	c.events = c.addTable(Resource{GroupVersion: corev1.SchemeGroupVersion, Kind: "Event", Plural: "events", Namespaced: true})
	c.leases = c.addTable(Resource{GroupVersion: schema.GroupVersion{Group: "coordination.k8s.io", Version: "v1"}, Kind: "Lease", Plural: "leases", Namespaced: true})
	c.handle([]route{
		{"POST /apis/authorization.k8s.io/v1/selfsubjectaccessreviews", "create", "selfsubjectaccessreviews", c.reviewAccess},
		{pattern: "POST " + sim.SelfReviews, answer: func(call) (any, error) { return sim.SelfReview(), nil }},
		{"GET /api/v1/namespaces", "list", "namespaces", c.listNamespaces},
		{"GET /api/v1/nodes", "list", "nodes", c.listNodes},
		{"GET /api/v1/nodes/{name}", "get", "nodes", c.getNode},
		{"PATCH /api/v1/nodes/{name}", "patch", "nodes", c.patchNode},
		{"GET /api/v1/pods", "list", "pods", c.listPods},
		{"GET /api/v1" + namespace + "/pods", "list", "pods", c.listPods},
		{"GET /api/v1" + namespace + "/pods/{name}", "get", "pods", c.getPod},
		{"POST /api/v1" + namespace + "/pods/{name}/eviction", "create", "pods/eviction", c.evict},
		{"GET /apis/apps/v1" + namespace + "/daemonsets/{name}", "get", "daemonsets", c.getDaemonSet},
		{"GET /apis/policy/v1/poddisruptionbudgets", "list", "poddisruptionbudgets", c.listBudgets},
		{"GET /apis/policy/v1" + namespace + "/poddisruptionbudgets", "list", "poddisruptionbudgets", c.listBudgets},
		{pattern: "/apis/{group}/{version}/{resource}", answer: c.unserved},
		{pattern: "/apis/{group}/{version}/{resource}/{name}", answer: c.unserved},
		{pattern: "/", answer: c.discover},
	}...)
}

func (c *cluster) handle(routes ...route) {
	for _, served := range routes {
		c.HandleFunc(served.pattern, func(w http.ResponseWriter, request *http.Request) {
			if err := c.serve(w, request, served); err != nil {
				status := statusOf(err)
				sim.WriteJSON(w, int(status.Code), status)
			}
		})
	}
}

func (c *cluster) serve(w http.ResponseWriter, request *http.Request, served route) error {
	body, err := io.ReadAll(io.LimitReader(request.Body, maxBodyBytes))
	if err != nil {
		return err
	}
	c.holdWhileSilent(request.Context())
	if served.verb == "list" && isTrue(request.URL.Query().Get("watch")) {
		served.verb = "watch"
	}
	if err := c.authorize(request, served.verb, served.resource); err != nil {
		return err
	}
	if served.verb == "watch" {
		watcher, err := c.newWatcher(request, served.resource)
		if err == nil {
			c.stream(w, request, watcher)
		}
		return err
	}
	reply, err := c.run(call{request, body}, served.answer)
	if err != nil {
		return err
	}
	code := http.StatusOK
	if request.Method == http.MethodPost {
		code = http.StatusCreated
	}
	sim.WriteJSON(w, code, reply)
	return nil
}

func (c *cluster) run(asked call, answer answer) (any, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.catchUp()
	return answer(asked)
}

// commit shows a caller's change, and has the controllers act on it.
func (c *cluster) commit() {
	c.publish()
	c.due = c.now
	c.alarm.set(c.now)
}

var statusType = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}

func statusOf(err error) metav1.Status {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		refusal = apierrors.NewBadRequest(err.Error())
	}
	refusal.ErrStatus.TypeMeta = statusType
	return refusal.ErrStatus
}
