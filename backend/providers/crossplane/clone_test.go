package crossplane

import (
	"fmt"
	"strings"
	"testing"

	"pooldeck/backend"
	awssim "pooldeck/backend/providers/eks/sim"
	"pooldeck/backend/sim"
)

func TestClone(t *testing.T) {
	for name, made := range map[string]string{"lake-stream": "spare", "lake-cache": "spare", runners: "spare", builders: "spare", training: "team-ml:spare"} {
		inDemo(t, name, func(w world) {
			w.cloud.SetRecord(w.truth(name).Key, "a record")
			change := w.cloneOf(name, "spare")
			w.says(w.preview(change).Warnings, "tag crossplane-name")
			w.failWrites(sim.LostAnswer)
			_, err := w.try(change)
			w.equal("kind", backend.KindOf(err), backend.KindLost)
			w.front.Inject(nil)
			w.equal("task", w.await(w.send(change)), done)

			original, twin := change.Pool, w.pool(made)
			w.equal("chosen", []any{twin.InstanceTypes, twin.Spot, twin.Subnets, twin.Sizes}, []any{"[m7i.large]", true, "[subnet-new]", sizes(1, 2, 4)})
			w.equal("kept", []any{twin.Cluster, twin.Labels, twin.Taints, twin.Unpinned}, []any{original.Cluster, original.Labels, original.Taints, original.Unpinned})
			w.equal("dropped", []any{twin.Tags, twin.Owner == nil, twin.RecordText}, []any{"map[env:prod]", true, ""})
		})
	}
	for as, want := range map[string]string{runners: "exists already", "runners": "already defines"} {
		inDemo(t, "named "+as, func(w world) { w.says(w.preview(w.cloneOf(ingress, as)).Refusals, want) })
	}
}

// inBothShapes runs a test with blocks as objects, and as arrays of one.
func inBothShapes(t *testing.T, name string, test func(world)) {
	for shape, withdrawn := range map[string]string{"objects": "nothing", "arrays": "eks.aws.upbound.io/v1beta2"} {
		inDemo(t, name+" as "+shape, func(w world) {
			w.cloud.Withdraw(withdrawn)
			test(w)
		})
	}
}

func (w world) lacks(name string, fields ...string) {
	w.Helper()
	for _, field := range fields {
		if strings.Contains(w.spec(name), field) {
			w.Errorf("%s is in %s", field, w.spec(name))
		}
	}
}

func TestCloneLeavesOutWhatEKSRefusesInANewGroup(t *testing.T) {
	for _, name := range []string{ingress, builders} {
		inBothShapes(t, name+" behind its cluster", func(w world) {
			w.kubectl(name, `{"spec":{"forProvider":{"releaseVersion":"1.33.4-20260914"}}}`)
			w.cloud.UpgradeClusters("1.34")
			change := w.cloneOf(name, "spare")
			w.says(w.preview(change).Warnings, "no version or releaseVersion")
			w.complete(change)
			w.equal("version", w.pool("spare").Version, "1.34")
		})
	}
	inBothShapes(t, "a template's id and name", func(w world) {
		// Late initialisation brings back both.
		w.kubectl("lake-stream", `{"spec":{"forProvider":{"launchTemplate":null},"initProvider":{"launchTemplate":{"name":"lake-nodes"}}}}`)
		w.says(w.spec("lake-stream"), `"name":"lake-nodes","version":"4"`)
		w.complete(w.cloneOf("lake-stream", "spare"))
		w.says(w.spec("spare"), `"launchTemplate":{"id":"lt-`)
		w.lacks("spare", `"name":"lake-nodes"`)
	})
	for template, kept := range map[string]string{
		`"name":"%s"`: `"name"`,
		`"name":"%s","nameRef":{"name":"hardened"}`: `"nameRef"`,
	} {
		inDemo(t, "a custom image by "+kept, func(w world) {
			w.ok(w.cloud.Create(`{"apiVersion":"eks.aws.crossplane.io/v1alpha1","metadata":{"name":"vault"},"spec":{"forProvider":{
				"region":"eu-west-1","clusterName":"tools","instanceTypes":["m6i.large"],"scalingConfig":{"minSize":1,"desiredSize":1,"maxSize":2},
				"launchTemplate":{` + fmt.Sprintf(template, awssim.HardenedTemplate) + `}}}}`))
			w.settle()
			w.says(w.spec("vault"), `"releaseVersion":"ami-`)
			w.kubectl("vault", `{"spec":{"forProvider":{"launchTemplate":{"id":"`+awssim.TemplateID(awssim.HardenedTemplate)+`"}}}}`)
			change := w.cloneOf("vault", "spare")
			w.complete(change)
			w.says(w.spec("spare"), `"amiType":"CUSTOM"`)
			w.equal("has the id", strings.Contains(w.spec("spare"), `"id"`), kept == `"name"`)

			change.New.Name, change.New.InstanceTypes = "graviton", []string{"c7g.xlarge"}
			w.says(w.preview(change).Refusals, "launch template's image, which runs on x86")
		})
	}
}

func TestCloneGetsTheImageForItsInstanceTypes(t *testing.T) {
	for instanceType, image := range map[string]string{"c7g.xlarge": "AL2023_ARM_64_STANDARD", "g6.xlarge": "AL2023_x86_64_NVIDIA"} {
		for _, name := range []string{ingress, builders} {
			inDemo(t, name+" on "+instanceType, func(w world) {
				change := w.cloneOf(name, "spare")
				change.New.InstanceTypes = []string{instanceType}
				w.says(w.preview(change).Calls, "amiType="+image)
				w.says(w.preview(change).Warnings, "from AL2023_x86_64_STANDARD to "+image)
				w.complete(change)
				w.says(w.spec("spare"), `"amiType":"`+image+`"`)
			})
		}
	}
}
