package crossplane

import (
	"strings"
	"testing"
	"time"

	"pooldeck/backend"
)

// settle outlasts the provider's poll, which is when it would undo a write.
func (w world) settle() {
	for range 3 {
		time.Sleep(11 * time.Minute)
		w.cloud.Pools()
	}
}

// underBothReadings runs a test on a group with min 1, max 8 and 4 nodes, whose spec has these two
// scalingConfigs. Its controller then does or does not enforce the sizes that initProvider alone has.
func underBothReadings(t *testing.T, name, defined, initial string, test func(world)) {
	for reading, enforces := range map[string]bool{"enforced": true, "passed over": false} {
		inBothShapes(t, name+", "+reading+",", func(w world) {
			w.kubectl(runners, `{"spec":{"forProvider":{"scalingConfig":{"minSize":1,"desiredSize":4}}}}`)
			w.settle()
			w.kubectl(runners, `{"spec":{"forProvider":{"scalingConfig":`+defined+`},"initProvider":{"scalingConfig":`+initial+`}}}`)
			w.settle()
			w.hasSizes(runners, 1, 4, 8)
			if enforces {
				w.cloud.UpgradeProvider()
			}
			test(w)
		})
	}
}

var initialSizes = map[string][2]string{
	"desired in initProvider": {`{"desiredSize":null}`, `{"desiredSize":1}`},
	"min there too":           {`{"desiredSize":null,"minSize":null}`, `{"desiredSize":2,"minSize":2}`},
	"the whole block there":   {`null`, `{"desiredSize":2,"minSize":2,"maxSize":3}`},
	"in both places":          {`{}`, `{"desiredSize":3,"minSize":3,"maxSize":3}`},
}

func (w world) staysAt(least, desired, most int) {
	w.Helper()
	w.settle()
	w.hasSizes(runners, least, desired, most)
	pool := w.pool(runners)
	w.equal("shown", []any{pool.Sizes, pool.State, pool.Issues}, []any{sizes(least, desired, most), backend.StateActive, "[]"})
}

func (w world) forProvider() string {
	defined, _, _ := strings.Cut(w.spec(runners), `"initProvider"`)
	return defined
}

func TestTheSimulatedControllerMergesInitProvider(t *testing.T) {
	inDemo(t, "a zero loses", func(w world) {
		w.kubectl(runners, `{"spec":{"forProvider":{"scalingConfig":{"desiredSize":0}},"initProvider":{"scalingConfig":{"desiredSize":3}}}}`)
		w.staysAt(0, 3, 8)
	})
	inDemo(t, "only an upgraded provider undoes an autoscaler", func(w world) {
		w.cloud.Autoscale(w.truth(runners).Key, 5)
		w.staysAt(0, 5, 8)
		w.cloud.UpgradeProvider()
		w.staysAt(0, 2, 8)
	})
}

func TestSizesHoldAgainstInitProvider(t *testing.T) {
	for name, spec := range initialSizes {
		underBothReadings(t, "suspend with "+name, spec[0], spec[1], func(w world) {
			found, suspend := w.forProvider(), w.suspend(runners)
			w.complete(suspend)
			w.staysAt(0, 0, 8)
			w.complete(w.resume(suspend))
			w.staysAt(1, 4, 8)
			w.equal("forProvider", w.forProvider(), found)
		})
		underBothReadings(t, "scale to zero with "+name, spec[0], spec[1], func(w world) {
			down := w.scale(runners, 0, 0, 8)
			down.After.Unpinned = false
			w.complete(down)
			w.staysAt(0, 0, 8)
			w.complete(w.change(backend.Scale, runners, func(s *backend.Spec) { *s = down.Pool.Spec })) // its undo
			w.staysAt(1, 4, 8)
		})
		underBothReadings(t, "bounds alone with "+name, spec[0], spec[1], func(w world) {
			w.complete(w.scale(runners, 0, 4, 8))
			w.staysAt(0, 4, 8)
			w.complete(w.scale(runners, 4, 4, 9))
			w.staysAt(4, 4, 9)
		})
	}
	inDemo(t, "an old observation does not lower it", func(w world) {
		w.cloud.Autoscale(w.truth(runners).Key, 0)
		w.complete(w.scale(runners, 0, 0, 9))
		w.says(w.spec(runners), `"initProvider":{"scalingConfig":{"desiredSize":2}}`)
	})
	inDemo(t, "the plan shows it", func(w world) {
		w.cloud.Autoscale(w.truth(runners).Key, 4)
		suspend := w.suspend(runners)
		w.says(w.preview(suspend).Calls, "scalingConfig.desiredSize=0, initProvider.scalingConfig.desiredSize=0")
		w.complete(suspend)
		w.says(w.preview(w.resume(suspend)).Warnings, "initProvider's desiredSize becomes 4")
	})
}

// An earlier release's resume wrote forProvider alone, and may be left for this one to finish.
func TestFinishKeepsTheSizeThatItReleases(t *testing.T) {
	underBothReadings(t, "desired", `{}`, `{"desiredSize":1}`, func(w world) {
		after := backend.Spec{Sizes: sizes(1, 4, 8), Unpinned: true}
		w.cleanUp(backend.Sent{Action: backend.Resume, Ref: w.pool(runners).Ref, After: after})
		w.equal("unpinned", w.pool(runners).Unpinned, true)
		w.staysAt(1, 4, 8)
	})
}

func TestOtherEditsHoldAgainstInitProvider(t *testing.T) {
	const name = "lake-stream"
	inBothShapes(t, "labels", func(w world) {
		w.kubectl(name, `{"spec":{"forProvider":{"labels":{"a/b":"1","c":"2"}}}}`)
		w.settle()
		w.kubectl(name, `{"spec":{"forProvider":{"labels":{"c":null}},"initProvider":{"labels":{"a/b":"1","c":"2"}}}}`)
		w.equal("shown", w.pool(name).Labels, "map[a/b:1 c:2 role:stream]")
		w.complete(w.change(backend.SetLabels, name, func(s *backend.Spec) { s.Labels = map[string]string{"role": "stream"} }))
		w.equal("labels", w.truth(name).Labels, "map[role:stream]")
	})
	inDemo(t, "taints", func(w world) {
		w.kubectl(training, `{"spec":{"forProvider":{"taint":[]},"initProvider":{"taint":[{"key":"gpu","value":"on","effect":"NO_SCHEDULE"}]}}}`)
		w.settle()
		w.equal("shown", w.pool(training).Taints, "[gpu=on:NoSchedule]")
		w.complete(w.change(backend.SetTaints, training, func(s *backend.Spec) { s.Taints = []backend.Taint{{Key: "spot", Effect: backend.NoSchedule}} }))
		w.equal("taints", w.truth(training).Taints, "[spot:NoSchedule]")
		w.complete(w.change(backend.SetTaints, training, func(s *backend.Spec) { s.Taints = nil }))
		w.equal("taints", w.truth(training).Taints, "[]")
	})
	inBothShapes(t, "settings", func(w world) {
		w.cloud.UpgradeProvider()
		w.kubectl(name, `{"spec":{"forProvider":{"nodeRepairConfig":{"enabled":false}},
			"initProvider":{"nodeRepairConfig":{"enabled":true},"updateConfig":{"maxUnavailable":1}}}}`)
		w.settle()
		w.equal("shown", w.pool(name).Settings[nodeRepair], "true")
		tuned := map[string]string{unavailableShare: "25", nodeRepair: "false"}
		w.complete(w.change(backend.Tune, name, func(s *backend.Spec) { s.Settings = tuned }))
		w.equal("settings", w.pool(name).Settings, tuned)
	})
}
