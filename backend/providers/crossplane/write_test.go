package crossplane

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend"
	awssim "pooldeck/backend/providers/eks/sim"
	"pooldeck/backend/sim"
)

const (
	ingress  = "platform-ingress"
	runners  = "platform-runners"
	training = "team-ml:research-training"
	builders = "tools-builders"
)

func TestScale(t *testing.T) {
	for _, name := range []string{ingress, training, builders} {
		inDemo(t, name, func(w world) {
			before := w.truth(name)
			sent := w.send(w.scale(name, 1, 5, 7))
			w.equal("task while Ready and Synced are True", w.task(sent).State, backend.TaskRunning)
			w.equal("state", w.pool(name).State, backend.StateUpdating)
			w.equal("task", w.await(sent), done)
			w.hasSizes(name, 1, 5, 7)
			w.equal("other fields", w.truth(name).Rest, before.Rest)
			w.equal("writes", len(w.front.Writes()), 1)
		})
	}
	inDemo(t, "array shape", func(w world) {
		w.cloud.Withdraw("eks.aws.upbound.io/v1beta2")
		change := w.scale(ingress, 2, 4, 6)
		w.equal("calls", w.preview(change).Calls, "[PATCH nodegroups.eks.aws.upbound.io/platform-ingress: scalingConfig.desiredSize=4]")
		w.complete(change)
		w.hasSizes(ingress, 2, 4, 6)
	})
	inDemo(t, "community bounds, which the status lacks", func(w world) {
		w.complete(w.scale(builders, 1, 2, 9))
		w.hasSizes(builders, 1, 2, 9)
	})
	inDemo(t, "bounds alone leave desired to the autoscaler", func(w world) {
		w.send(w.scale(runners, 1, 2, 9))
		w.says(w.spec(runners), `"scalingConfig":{"maxSize":9,"minSize":1}`)
	})
	inDemo(t, "pinning is announced", func(w world) {
		change := w.scale(runners, 0, 5, 8)
		change.After.Unpinned = false
		w.says(w.preview(change).Warnings, "holds that size")
		w.complete(change)
		w.equal("unpinned", w.pool(runners).Unpinned, false)
	})
	inDemo(t, "taking back a change in flight is not done at once", func(w world) {
		first := w.send(w.scale(ingress, 2, 6, 6))
		w.complete(w.scale(ingress, 2, 3, 6))
		w.equal("busy", w.truth(ingress).Busy, false)
		w.hasSizes(ingress, 2, 3, 6)
		w.says(w.task(first), "a later edit")
	})
}

func TestResumeLeavesTheSpecAsFound(t *testing.T) {
	for name, edit := range map[string]string{
		"pinned":           `{"spec":{"forProvider":{"scalingConfig":{"desiredSize":2}}}}`,
		"desired absent":   `{}`,
		"min absent":       `{"spec":{"forProvider":{"scalingConfig":{"minSize":null}}}}`,
		"the block absent": `{"spec":{"forProvider":{"scalingConfig":null}}}`,
	} {
		for _, withdrawn := range []string{"nothing", "eks.aws.upbound.io/v1beta2"} {
			inDemo(t, name+" without "+withdrawn, func(w world) {
				w.cloud.Withdraw(withdrawn)
				w.kubectl(runners, edit)
				found, suspend := w.spec(runners), w.suspend(runners)
				w.complete(suspend)
				w.hasSizes(runners, 0, 0, 8)
				w.equal("record, from the one patch", []any{w.truth(runners).Record, len(w.front.Writes())}, []any{"the record", 1})

				resume := w.resume(suspend)
				sent := w.send(resume)
				w.ok(w.KeepRecord(w.Context(), resume.Pool, ""))
				w.cleanUp(sent)
				w.equal("task", w.await(sent), done)
				w.cleanUp(sent)
				w.cleanUp(sent)
				w.equal("task after the clean-up", w.task(sent), done)
				w.hasSizes(runners, 0, 2, 8)
				w.equal("spec", w.spec(runners), found)
				if document := string(must(w.Document(w.Context(), sent.Ref))); strings.Contains(document, "pooldeck/") {
					w.Errorf("an annotation is left in %s", document)
				}
			})
		}
	}
}

func TestGuards(t *testing.T) {
	inDemo(t, "the second of two suspends keeps the first's record", func(w world) {
		first, second := w.suspend(ingress), w.suspend(ingress)
		second.Record = "another"
		w.send(first)
		_, err := w.try(second)
		w.equal("kind", backend.KindOf(err), backend.KindBusy)
		w.equal("removal", backend.KindOf(w.KeepRecord(w.Context(), second.Pool, "")), backend.KindBusy)
		w.equal("record", w.truth(ingress).Record, first.Record)
	})
	for edit, want := range map[string]backend.Kind{
		`{"metadata":{"labels":{"team":"edge"}}}`:                      "",
		`{"spec":{"forProvider":{"scalingConfig":{"maxSize":4}}}}`:     backend.KindBusy,
		`{"metadata":{"annotations":{"crossplane.io/paused":"true"}}}`: backend.KindRejected,
	} {
		inDemo(t, "an edit between read and patch: "+edit, func(w world) {
			change := w.scale(ingress, 2, 5, 6)
			w.front.Inject(func(call sim.Call) sim.Fault {
				if call.Write {
					w.kubectl(ingress, edit)
				}
				return sim.NoFault
			})
			_, err := w.try(change)
			w.equal("kind", backend.KindOf(err), want)
			w.equal("written", strings.Contains(w.spec(ingress), `"desiredSize":5`), want == "")
		})
	}
	for edit, want := range map[string]string{
		`{"metadata":{"annotations":{"crossplane.io/paused":"true"}}}`: "paused",
		`{"spec":{"managementPolicies":[]}}`:                           "empty",
		`{"spec":{"managementPolicies":["Observe"]}}`:                  "observe-only",
		`{"spec":{"managementPolicy":"ObserveOnly"}}`:                  "observe-only",
		`{"spec":{"managementPolicies":["Observe","Create"]}}`:         "allow Update",
	} {
		inDemo(t, "a patch that would do nothing: "+edit, func(w world) {
			w.kubectl(ingress, edit)
			change := w.scale(ingress, 2, 5, 6)
			w.says([]any{change.Pool.Rules.Blocked, w.preview(change).Refusals}, want)
			_, err := w.try(change)
			w.says(err, want)
			w.equal("writes", w.front.Writes(), "[]")
		})
	}
	inDemo(t, "only the exact value pauses", func(w world) {
		w.kubectl(ingress, `{"metadata":{"annotations":{"crossplane.io/paused":"True"}}}`)
		w.complete(w.scale(ingress, 2, 5, 6))
	})
}

func TestFailures(t *testing.T) {
	inDemo(t, "an old failure does not fail the write that mends it", func(w world) {
		for _, size := range []int{5, 6} {
			w.complete(w.scale("lake-etl", 2, size, 12))
			w.equal("issues", w.pool("lake-etl").Issues, "[]")
			sent := w.send(w.scale("lake-etl", 2, 8, 12))
			w.says(w.await(sent), "{failed AsyncUpdateFailure")
			// The next write comes just as a retry of this one is under way.
			time.Sleep(time.Minute + time.Second)
		}
	})
	inDemo(t, "a composite puts the spec back", func(w world) {
		w.says(w.await(w.send(w.scale("lake-cache", 2, 4, 4))), "{failed the spec no longer holds the change; composite XNodePool/cache-x7k2p")
	})
	inDemo(t, "deleted mid-watch", func(w world) {
		sent := w.send(w.scale(ingress, 2, 4, 6))
		w.cloud.Remove(w.truth(ingress).Key)
		w.equal("task", w.task(sent).State, backend.TaskFailed)
	})
}

func TestTaintsLabelsAndSettings(t *testing.T) {
	for _, withdrawn := range []string{"nothing", "eks.aws.upbound.io/v1beta2"} {
		inDemo(t, "without "+withdrawn, func(w world) {
			// Either way the version written is the one stored, so that emptied fields stay.
			w.cloud.Withdraw(withdrawn)
			if withdrawn == "nothing" {
				w.cloud.UpgradeProvider()
			}
			taints := []backend.Taint{{Key: "b", Effect: backend.NoExecute}, {Key: "a", Value: "1", Effect: backend.PreferNoSchedule}}
			w.complete(w.change(backend.SetTaints, ingress, func(s *backend.Spec) { s.Taints = taints }))
			w.equal("taints", w.truth(ingress).Taints, "[a=1:PreferNoSchedule b:NoExecute]")
			w.complete(w.change(backend.SetTaints, ingress, func(s *backend.Spec) { s.Taints = nil }))
			w.equal("taints", w.truth(ingress).Taints, "[]")
			w.complete(w.change(backend.SetLabels, ingress, func(s *backend.Spec) { s.Labels = map[string]string{"a/b": "c"} }))
			w.equal("labels", w.truth(ingress).Labels, "map[a/b:c]")
			w.complete(w.change(backend.SetLabels, ingress, func(s *backend.Spec) { s.Labels = nil }))
			w.equal("labels", w.truth(ingress).Labels, "map[]")
			tuned := map[string]string{unavailableShare: "25", nodeRepair: "true"}
			w.complete(w.change(backend.Tune, ingress, func(s *backend.Spec) { s.Settings = tuned }))
			w.equal("settings", w.pool(ingress).Settings, tuned)
		})
	}
	inDemo(t, "taints from initProvider are kept", func(w world) {
		w.kubectl(training, `{"spec":{"managementPolicies":["Observe","Update"],"forProvider":{"taint":null},
			"initProvider":{"taint":[{"key":"nvidia.com/gpu","value":"present","effect":"NO_SCHEDULE"}]}}}`)
		w.equal("taints", w.pool(training).Taints, "[nvidia.com/gpu=present:NoSchedule]")
	})
	inDemo(t, "community", func(w world) {
		_, err := w.try(w.change(backend.SetTaints, builders, nil))
		w.equal("kind", backend.KindOf(err), backend.KindUnsupported)
		w.complete(w.change(backend.SetLabels, builders, func(s *backend.Spec) { s.Labels = map[string]string{"a": "b"} }))
		w.equal("labels", w.truth(builders).Labels, "map[a:b]")
	})
}

func TestLabelsGoByEKSsRuleAndTheKubelets(t *testing.T) {
	for _, name := range []string{ingress, builders} {
		inDemo(t, name, func(w world) {
			labelled := func(key, value string) backend.Change {
				return w.change(backend.SetLabels, name, func(s *backend.Spec) { s.Labels = map[string]string{key: value} })
			}
			w.complete(labelled("cluster.x-k8s.io/x", "v"))
			w.complete(labelled("node.kubernetes.io/lifecycle", "spot"))
			w.says(w.preview(labelled("node-role.kubernetes.io/x", "v")).Refusals, "kubelet does not start")
			w.says(w.preview(labelled("team", "")).Refusals, "without a value")
			reserved := labelled("kubernetes.io/role", "v")
			w.says(w.preview(reserved).Refusals, "to itself")
			w.says(w.await(w.send(reserved)), "reserved prefixes")
			w.says(w.preview(w.cloneOf(name, "spare")).Refusals, "remove it from the original")
		})
	}
}

func TestRemovingTheLastLabelOrTaint(t *testing.T) {
	unlabel := func(s *backend.Spec) { s.Labels = nil }
	inDemo(t, "the community provider always undoes it", func(w world) {
		change := w.change(backend.SetLabels, builders, unlabel)
		w.says(w.preview(change).Refusals, "puts the last label back")
		w.says(w.await(w.send(change)), "{failed Crossplane has put the last label back")
		w.equal("labels", w.truth(builders).Labels, "map[role:builders]")
	})
	for last, action := range map[string]backend.Action{"label": backend.SetLabels, "taint": backend.SetTaints} {
		removal := func(w world) backend.Change {
			w.complete(w.change(backend.SetTaints, ingress, func(s *backend.Spec) { s.Taints = []backend.Taint{{Key: "a", Effect: backend.NoSchedule}} }))
			return w.change(action, ingress, func(s *backend.Spec) {
				if action == backend.SetTaints {
					s.Taints = nil
				} else {
					unlabel(s)
				}
			})
		}
		left := func(w world) int { return len(w.truth(ingress).Labels) + len(w.truth(ingress).Taints) }
		inDemo(t, "Upjet undoes a converted "+last, func(w world) {
			change := removal(w)
			w.equal("refusals", w.preview(change).Refusals, "[]")
			w.says(w.preview(change).Warnings, "may put the last "+last+" back")
			w.says(w.await(w.send(change)), "{failed Crossplane has put the last "+last+" back")
			w.equal("labels and taints", left(w), 2)
		})
		inDemo(t, "without LateInitialize a dropped "+last+" stays out", func(w world) {
			w.kubectl(ingress, `{"spec":{"managementPolicies":["Observe","Update"]}}`)
			change := removal(w)
			w.equal("warnings", w.preview(change).Warnings, "[]")
			w.complete(change)
			w.equal("labels and taints", left(w), 1)
		})
	}
}

func TestReconcile(t *testing.T) {
	inDemo(t, "healthy", func(w world) { w.complete(w.change(backend.Reconcile, ingress, nil)) })
	inDemo(t, "failing", func(w world) {
		w.says(w.await(w.send(w.change(backend.Reconcile, "lake-etl", nil))), "{failed AsyncUpdateFailure")
	})
}

func TestDelete(t *testing.T) {
	for edit, want := range map[string]string{
		`{}`:                                   "will delete the real node group ingress",
		`{"spec":{"deletionPolicy":"Orphan"}}`: "will orphan",
		`{"spec":{"managementPolicies":["Observe","Update"]}}`:                           "will orphan",
		`{"spec":{"managementPolicies":["Observe","Delete"],"deletionPolicy":"Orphan"}}`: "will delete",
	} {
		inDemo(t, edit, func(w world) {
			w.kubectl(ingress, edit)
			change := w.change(backend.Delete, ingress, nil)
			w.says(w.preview(change).Warnings, want)
			w.complete(change)
			_, err := w.Pool(w.Context(), change.Pool.Ref)
			w.equal("kind", backend.KindOf(err), backend.KindNotFound)
		})
	}
	inDemo(t, "a policy that changed since the plan", func(w world) {
		w.kubectl(ingress, `{"spec":{"deletionPolicy":"Orphan"}}`)
		change := w.change(backend.Delete, ingress, nil)
		w.kubectl(ingress, `{"spec":{"deletionPolicy":"Delete"}}`)
		_, err := w.try(change)
		w.equal("kind", backend.KindOf(err), backend.KindBusy)
	})
}

func TestTwinMovesTheRealGroup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		aws := awssim.New(sim.Options{URL: simURL, Step: simStep})
		w := newWorld(t, sim.Options{Step: simStep}, aws)
		w.complete(w.scale(ingress, 2, 5, 6))
		for _, group := range aws.Pools() {
			if group.UID == w.pool(ingress).Manages {
				w.equal("twin", []any{group.Name, group.Desired}, []any{"ingress", 5})
				return
			}
		}
		t.Error("the NodeGroup manages no group of EKS")
	})
}
