package crossplanesim

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"pooldeck/backend/sim"
)

// answer is a reply, ready to be written with no lock held.
type answer struct {
	code int
	body []byte
}

func ok(value any) answer { return answer{http.StatusOK, sim.JSON(value)} }

func refuse(code int, reason, message string) answer {
	return refuseFor("", code, reason, message)
}

func refuseFor(name string, code int, reason, message string) answer {
	details := fields{}
	if name != "" {
		details["name"] = name
	}
	return answer{code, sim.JSON(fields{
		"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": code, "reason": reason, "message": message, "details": details,
	})}
}

func (a answer) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(a.code)
	_, _ = w.Write(a.body)
}

var notServed = answer{http.StatusNotFound, []byte("404 page not found\n")}

// target is what a request's path names.
type target struct {
	groupVersion
	plural, namespace, name string
}

func (t target) String() string { return fmt.Sprintf("%s.%s %q", t.plural, t.group, t.name) }

func (t target) covers(o *object) bool {
	return o.group == t.group && o.plural == t.plural && (t.namespace == "" || t.namespace == o.GetNamespace())
}

func (c *Cloud) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	c.Lock()
	welcome := !c.LoginExpired && request.Header.Get("Authorization") == "Bearer "+token
	w.Header().Set("Audit-Id", c.newUID())
	c.Unlock()
	if !welcome {
		refuse(http.StatusUnauthorized, "Unauthorized", "Unauthorized").write(w)
		return
	}
	c.routes.ServeHTTP(w, request)
}

func (c *Cloud) newRoutes() http.Handler {
	mux := http.NewServeMux()
	locked := func(pattern string, serve func(*http.Request) answer) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, request *http.Request) {
			unlock := c.catchUp()
			reply := serve(request)
			unlock()
			reply.write(w)
		})
	}
	locked("GET /apis", c.groupList)
	locked("POST "+sim.SelfReviews, func(*http.Request) answer {
		if c.noReviews {
			return notServed
		}
		return answer{http.StatusCreated, sim.JSON(sim.SelfReview())}
	})
	locked("GET /apis/{group}/{version}", c.resourceList)
	locked("GET /openapi/v3/apis/{group}/{version}", c.schemas)
	locked("GET /api/v1/namespaces/{namespace}/events", c.eventList)
	for _, collection := range []string{"/apis/{group}/{version}/{plural}", "/apis/{group}/{version}/namespaces/{namespace}/{plural}"} {
		mux.HandleFunc("GET "+collection, c.listOrWatch)
		locked("POST "+collection, c.allowed("create", c.create))
		locked("GET "+collection+"/{name}", c.existing("get", func(t target, o *object, _ *http.Request) answer { return ok(c.shown(o, t.groupVersion)) }))
		locked("PATCH "+collection+"/{name}", c.existing("patch", c.patch))
		locked("DELETE "+collection+"/{name}", c.existing("delete", c.delete))
	}
	return mux
}

// versionOf has no plurals for what is not served.
func (c *Cloud) versionOf(request *http.Request) groupVersion {
	return sim.Find(c.served, func(v groupVersion) bool {
		return v.group == request.PathValue("group") && v.version == request.PathValue("version")
	})
}

func (c *Cloud) denial(verb, plural string) (answer, bool) {
	message := fmt.Sprintf(`%s is forbidden: User "sandbox" cannot %s resource %q at the cluster scope`, plural, verb, plural)
	return refuse(http.StatusForbidden, "Forbidden", message), c.Denies(verb + " " + plural)
}

func (c *Cloud) allowed(verb string, serve func(target, *http.Request) answer) func(*http.Request) answer {
	return func(request *http.Request) answer {
		v := c.versionOf(request)
		t := target{v, request.PathValue("plural"), request.PathValue("namespace"), request.PathValue("name")}
		if refusal, denied := c.denial(verb, t.plural); denied {
			return refusal
		}
		spansNamespaces := t.namespace == "" && (verb == "list" || verb == "watch")
		if !slices.Contains(v.plurals, t.plural) || !spansNamespaces && (t.namespace != "") != (v.group == namespaced) {
			return notServed
		}
		return serve(t, request)
	}
}

func (c *Cloud) existing(verb string, serve func(target, *object, *http.Request) answer) func(*http.Request) answer {
	return c.allowed(verb, func(t target, request *http.Request) answer {
		i, found := c.position(idOf(t.group, t.plural, t.namespace, t.name))
		if !found {
			return refuseFor(t.name, http.StatusNotFound, "NotFound", t.String()+" not found")
		}
		return serve(t, c.objects[i], request)
	})
}

func (c *Cloud) groupList(*http.Request) answer {
	groups := []fields{}
	for _, v := range c.served {
		version := fields{"groupVersion": v.String(), "version": v.version}
		if last := len(groups) - 1; last >= 0 && groups[last]["name"] == v.group {
			groups[last]["versions"] = append(groups[last]["versions"].([]fields), version)
		} else {
			groups = append(groups, fields{"name": v.group, "versions": []fields{version}, "preferredVersion": version})
		}
	}
	return ok(fields{"kind": "APIGroupList", "apiVersion": "v1", "groups": groups})
}

func (c *Cloud) resourceList(request *http.Request) answer {
	v := c.versionOf(request)
	if v.plurals == nil {
		return notServed
	}
	var resources []fields
	for _, plural := range v.plurals {
		for _, name := range []string{plural + "/status", plural} {
			resources = append(resources, fields{"name": name, "kind": kindNames[plural], "namespaced": v.group == namespaced})
		}
	}
	return ok(fields{"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": v.String(), "resources": resources})
}

// schemas has only what tells a provider's age: the fields of a status.
func (c *Cloud) schemas(request *http.Request) answer {
	v := c.versionOf(request)
	if v.plurals == nil {
		return notServed
	}
	status := fields{"atProvider": fields{"type": "object"}, "conditions": fields{"type": "array"}}
	if acknowledges(v.group) {
		status["lastHandledReconcileAt"] = fields{"type": "string"}
	}
	schema := fields{"properties": fields{"status": fields{"properties": status}}}
	return ok(fields{"openapi": "3.0.0", "components": fields{"schemas": fields{v.String(): schema}}})
}

func (c *Cloud) eventList(request *http.Request) answer {
	if refusal, denied := c.denial("list", "events"); denied {
		return refusal
	}
	uid := strings.TrimPrefix(request.URL.Query().Get("fieldSelector"), "involvedObject.uid=")
	items := []fields{}
	for _, o := range c.objects {
		if string(o.GetUID()) == uid {
			items = append(items, o.events...)
		}
	}
	return ok(fields{"kind": "EventList", "apiVersion": "v1", "metadata": fields{}, "items": items})
}
