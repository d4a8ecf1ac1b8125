package ops_test

import (
	"reflect"
	"strconv"
	"strings"
	"testing"

	"pooldeck/backend"
	"pooldeck/backend/ops"
	"pooldeck/backend/store"
)

func (f *fixture) planUndo(id string) *ops.Plan {
	f.t.Helper()
	plan, err := f.Ops.PlanUndo(f.t.Context(), id)
	if err != nil {
		f.t.Fatal(err)
	}
	return plan
}

func TestUndoRestoresThePool(t *testing.T) {
	taints, _ := ops.ParseTaints([]string{"ci-", "new=1:NoExecute"})
	labels, _ := ops.ParseLabels([]string{"role=other", "extra=1"})
	for name, request := range map[string]ops.Request{
		"scale":   {Action: backend.Scale, Names: []string{"dev/ci"}, Resize: backend.Resize{Min: ops.Exactly(4)}},
		"taint":   {Action: backend.SetTaints, Names: []string{"dev/ci"}, Taints: taints},
		"label":   {Action: backend.SetLabels, Names: []string{"dev/ci"}, Pairs: labels},
		"set":     {Action: backend.Tune, Names: []string{"dev/ci"}, Pairs: []ops.PairEdit{{Key: "MAXUNAVAILABLE", Value: "3"}}},
		"suspend": on(backend.Suspend, "dev/ci"),
		"resume":  on(backend.Resume, "shop/batch"),
		"batch":   {Action: backend.Suspend, ClusterName: "dev"},
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(f *fixture) {
				before := f.AWS.Pools()
				done := f.Do(request)
				for _, operation := range f.Apply(f.planUndo(done.Batch), ops.Confirmation{}) {
					f.wantOutcome(operation, store.Succeeded, "")
				}
				for i, pool := range f.AWS.Pools() {
					if pool.Record != "" && before[i].Record != "" {
						pool.Record = before[i].Record
					}
					if !reflect.DeepEqual(pool, before[i]) {
						f.t.Errorf("got %+v, want %+v", pool, before[i])
					}
				}
				wantText(f.t, f.planUndo(done.Batch).Steps[0].Skipped.String(), "already as it was")
			})
		})
	}
}

func TestUndoAfterDriftMustBeForced(t *testing.T) {
	withFixture(t, func(f *fixture) {
		id := strconv.FormatInt(f.Do(scaleTo(apps, 5)).ID, 10)
		f.AWS.Resize(appsKey, 2, 5, 9)
		f.wantRefusal(f.planUndo(id), "min 1 → 2, max 8 → 9")
		undo := f.Apply(f.planUndo(id), ops.Confirmation{Force: []backend.Override{backend.OverrideDrift}})[0]
		f.wantSizes(f.dev("apps"), "1/3/8")
		if undo.Command != "pooldeck undo 1 --force=drift" || undo.Undoes != 1 {
			f.t.Errorf("%q undoes %d", undo.Command, undo.Undoes)
		}
	})
}

func TestUndoSaysWhatItCannotDo(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Do(ops.Request{Action: backend.Clone, Names: []string{apps}, Copy: ops.Copy{Name: "copy"}})
		for id, says := range map[string]string{"1": "delete the new pool", "7": "no operation or batch 7", "x": "not the id"} {
			if _, err := f.Ops.PlanUndo(f.t.Context(), id); err == nil || !strings.Contains(err.Error(), says) {
				f.t.Errorf("%s: %v", id, err)
			}
		}
	})
}

func TestUndoThroughATwinAnswersToBothSources(t *testing.T) {
	withFixture(t, func(f *fixture) {
		request := matching(f.t, backend.Scale, "source:aws-prod name:ingress")
		request.Resize.Desired = ops.Exactly(5)
		undo := f.planUndo(f.Do(request).Batch)
		if _, err := f.Ops.Start(f.t.Context(), undo, ops.Confirmation{}); err == nil {
			f.t.Error("a protected source's pool was changed without its name")
		}
	}, "crossplane")
}
