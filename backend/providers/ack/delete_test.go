package ack

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/sim"
)

const deletePool = "DeleteClusterNodepool"

func (f *fixture) deleting(name string) backend.Change { return f.change(backend.Delete, name, nil) }

// lowerMin carries out the steps that come before a delete, and gives the delete itself.
func (f *fixture) lowerMin(change backend.Change) backend.Change {
	f.Helper()
	steps := f.Steps(change)
	for _, step := range steps[:len(steps)-2] {
		receipt, err := f.Apply(f.Context(), backend.Change{Action: change.Action, Step: step.Name, Pool: change.Pool, After: step.After})
		time.Sleep(time.Minute)
		if err == nil {
			f.equal(f.task(backend.Sent{Action: change.Action, Step: step.Name, Ref: change.Pool.Ref, After: step.After, Receipt: receipt}).State, backend.TaskDone)
		} else if backend.KindOf(err) != backend.KindLost && !step.Optional {
			f.Fatal(err)
		}
	}
	change.Step = steps[len(steps)-2].Name
	return change
}

func (f *fixture) exists(name string) bool {
	return slices.ContainsFunc(f.cloud.Pools(), func(pool sim.Pool) bool { return pool.Key == keyOf(name) })
}

// stick deletes the autoscaled pool workers as the ACK console would, with its min still at 2.
func (f *fixture) stick() {
	f.Helper()
	receipt, err := f.submit(f.Context(), deletion(f.pool("workers")))
	f.must(err)
	time.Sleep(time.Minute)
	f.says(f.task(backend.Sent{Ref: typed("workers"), Receipt: receipt}).Detail, "instances not empty")
	f.equal([]any{f.pool("workers").Status, f.truth("workers").Nodes}, []any{deleteFailed, 2})
}

func TestDelete(t *testing.T) {
	inDemo(t, func(f *fixture) {
		rules := f.pool("default-nodepool").Rules
		f.says(rules.WhyNot(backend.Delete), "default pool")

		f.complete(f.deleting("api"))
		f.equal(f.last(deletePool).URL.RawQuery, "force=true")

		f.cloud.SetRecord(keyOf("render"), "kept")
		f.cloud.Resize(keyOf("render"), -1, 0, -1)
		sent := f.complete(f.deleting("render"))
		f.equal(f.last(deletePool).URL.RawQuery, "")
		_, err := f.Pool(f.Context(), sent.Ref)
		f.fails(err, backend.KindNotFound)
		_, err = f.Apply(f.Context(), backend.Change{Action: backend.Delete, Step: stepDropRecord, Pool: backend.Pool{Ref: sent.Ref}})
		f.must(err)
		f.equal(f.shop().Tags, map[string]string{"env": "prod"})
	})
}

func TestADeletePlanNamesTheAttachedNodes(t *testing.T) {
	inDemo(t, func(f *fixture) {
		f.cloud.Resize(keyOf("legacy"), -1, 2, -1)
		change, attached := f.deleting("legacy"), f.cloud.Machines(keyOf("legacy"))[0].ID
		warnings := lines(f.preview(change).Warnings)
		f.says(warnings, "1 node attached by hand: "+attached, "can be released with its disks")
		f.hides(warnings, "left running")

		f.cloud.Deny("cs:DescribeClusterNodes")
		f.says(lines(f.preview(change).Warnings), "attached by hand can be too", "not checked")
		f.complete(change)
		f.equal(len(f.cloud.Unreleased(keyOf("legacy"))), 0)
	})
}

func TestADeleteLowersMinFirst(t *testing.T) {
	demoCase(t, "with nodes", func(f *fixture) {
		change := f.deleting("workers")
		f.equal(f.preview(change).Calls, []string{modify + " auto_scaling: enable=true min=0 max=20", deletePool + " force=true"})
		f.complete(f.lowerMin(change))
		f.equal(f.exists("workers"), false)
	})
	demoCase(t, "while launches fail", func(f *fixture) {
		f.start(f.resize("transcode", autoscaled(3, 5)))
		f.complete(f.lowerMin(f.deleting("transcode")))
		f.equal(f.exists("transcode"), false)
	})
	demoCase(t, "unless it is 0", func(f *fixture) {
		f.cloud.Resize(keyOf("workers"), 0, -1, 20)
		f.complete(f.lowerMin(f.deleting("workers")))
		f.equal([]any{f.exists("workers"), len(f.sent(modify))}, []any{false, 0})
	})
	demoCase(t, "though the answer to that is lost", func(f *fixture) {
		f.front.Inject(func(call sim.Call) sim.Fault {
			return map[string]sim.Fault{http.MethodPut: sim.LostAnswer}[call.Method]
		})
		f.complete(f.lowerMin(f.deleting("workers")))
		f.equal([]any{f.exists("workers"), len(f.sent(modify))}, []any{false, 1})
	})
}

func TestAFailedDeletionCanBeRepeated(t *testing.T) {
	demoCase(t, "and nothing else is offered", func(f *fixture) {
		f.stick()
		change := f.deleting("workers")
		rules := change.Pool.Rules
		f.equal([]any{rules.Blocked, rules.WhyNot(backend.Delete), len(f.preview(change).Refusals)}, []any{"", "", 0})
		f.says(rules.WhyNot(backend.Scale), "delete it again")
		f.says(change.Pool.Issues[0].Hint, "delete it again", "Auto Scaling console")
	})
	demoCase(t, "where ACK takes the new min", func(f *fixture) {
		f.cloud.ModifyAfterFailedDelete()
		f.stick()
		f.complete(f.lowerMin(f.deleting("workers")))
		f.equal(f.exists("workers"), false)
	})
	demoCase(t, "where it does not, once the group is empty", func(f *fixture) {
		f.stick()
		f.says(lines(f.preview(f.deleting("workers")).Warnings), "Auto Scaling console")
		sent := f.start(f.lowerMin(f.deleting("workers")))
		time.Sleep(time.Minute)
		f.equal(f.task(sent).State, backend.TaskFailed)

		f.cloud.EmptyGroup(keyOf("workers"))
		time.Sleep(time.Minute)
		f.complete(f.lowerMin(f.deleting("workers")))
		f.equal(f.exists("workers"), false)
	})
}
