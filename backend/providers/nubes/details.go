package nubes

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/internal/mask"
)

type section struct{ backend.Section }

func titled(title string) *section { return &section{backend.Section{Title: title}} }

func (s *section) add(name string, value text, unit string) {
	if value != "" {
		s.Add(name, mask.Text(string(value))+unit)
	}
}

func filled(sections ...*section) (kept []backend.Section) {
	for _, s := range sections {
		if len(s.Fields) > 0 {
			kept = append(kept, s.Section)
		}
	}
	return kept
}

func (in *instance) lifecycle() *section {
	s := titled("Instance")
	s.Add("Id", string(in.UID))
	s.add("Last operation", in.LastOperation, "")
	if in.last != nil && !in.last.ended() && !in.last.isDraft() {
		s.Add("Progress", in.last.progress())
	}
	if in.asleep() {
		s.Add("Deletion", "only after 14 days suspended, in the web console")
	}
	out := in.State.object("out")
	for _, link := range [][2]string{{"Logs", "logs"}, {"Metrics", "resourceMetrics"}} {
		s.add(link[0], cmp.Or(out.object("monitoring").text(link[1]), out.text("monitoring."+link[1])), "")
	}
	return s
}

func (in *instance) appDetails() []backend.Section {
	params := in.params()
	resources, source := params.object(resourcesParam), params.object(appParam)
	app := titled("App")
	app.add("Replicas", resources.text("replicas"), "")
	app.add("CPU", resources.text(cpuSetting), " millicores")
	app.add("Memory", resources.text(memorySetting), " MB")
	app.add("Domain", params.object(accessParam).text("domain"), "")
	app.add("Address", in.State.object("out").text("connectionUrl"), "")
	app.add("Node.js", source.text("version"), "")
	app.add("Git source", source.text("gitPath"), "")
	app.add("Health check", source.text("healthPath"), "")
	environment := titled("Environment")
	for _, name := range slices.Sorted(maps.Keys(params.object(envParam))) {
		environment.Add(name, backend.Masked)
	}
	return filled(app, in.lifecycle(), environment)
}

func groupDetails(group fields) backend.Section {
	s := titled("Worker group")
	s.add("Sizing policy", group.text("sizingPolicy"), "")
	s.add("Disk", group.text("sizingDisk"), " GB")
	s.add("Autoscaling", group.text("autoscale"), "")
	s.add("Hosts Nubes services", group.text("labelDeck"), "")
	return s.Section
}

func (in *instance) clusterDetails() []backend.Section {
	params, out := in.params(), in.State.object("out")
	plane, lists := params.object(controlPlaneParam), params.object(accessParam)
	control := titled("Control plane")
	control.add("Shturval version", params.object(resourcesParam).text("appVersion"), "")
	control.add("Nodes", plane.text("count"), "")
	control.add("Sizing policy", plane.text("sizingPolicy"), "")
	control.add("Disk", plane.text("sizingDisk"), " GB")
	access := titled("Access")
	access.add("Kubernetes API", out.text("kubernetesApiAddress"), "")
	access.Add("API open to", admitted(lists.text("accessIpListAPI")))
	access.add("Ingress", out.text("ingressAddress"), "")
	access.Add("Ingress open to", admitted(lists.text("accessIpListIngress")))
	return filled(control, access, in.lifecycle())
}

func admitted(list text) string {
	var ranges []string
	if json.Unmarshal([]byte(list), &ranges) != nil {
		return string(list)
	}
	return cmp.Or(strings.Join(ranges, ", "), "everyone")
}
