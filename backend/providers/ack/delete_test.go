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

func (b *bed) deleting(name string) backend.Change { return b.change(backend.Delete, name, nil) }

// lowerMin carries out the steps that come before a delete, and gives the delete itself.
func (b *bed) lowerMin(change backend.Change) backend.Change {
	b.Helper()
	steps := b.Steps(change)
	for _, step := range steps[:len(steps)-2] {
		receipt, err := b.Apply(b.Context(), backend.Change{Action: change.Action, Step: step.Name, Pool: change.Pool, After: step.After})
		time.Sleep(time.Minute)
		if err == nil {
			b.equal(b.task(backend.Sent{Action: change.Action, Step: step.Name, Ref: change.Pool.Ref, After: step.After, Receipt: receipt}).State, backend.TaskDone)
		} else if backend.KindOf(err) != backend.KindLost && !step.Optional {
			b.Fatal(err)
		}
	}
	change.Step = steps[len(steps)-2].Name
	return change
}

func (b *bed) exists(name string) bool {
	return slices.ContainsFunc(b.cloud.Pools(), func(pool sim.Pool) bool { return pool.Key == keyOf(name) })
}

// stick deletes the autoscaled pool workers as the ACK console would, with its min still at 2.
func (b *bed) stick() {
	b.Helper()
	receipt, err := b.submit(b.Context(), deletion(b.pool("workers")))
	b.must(err)
	time.Sleep(time.Minute)
	b.says(b.task(backend.Sent{Ref: typed("workers"), Receipt: receipt}).Detail, "instances not empty")
	b.equal([]any{b.pool("workers").Status, b.truth("workers").Nodes}, []any{deleteFailed, 2})
}

func TestDelete(t *testing.T) {
	inDemo(t, func(b *bed) {
		rules := b.pool("default-nodepool").Rules
		b.says(rules.WhyNot(backend.Delete), "default pool")

		b.complete(b.deleting("api"))
		b.equal(b.last(deletePool).URL.RawQuery, "force=true")

		b.cloud.SetRecord(keyOf("render"), "kept")
		b.cloud.Resize(keyOf("render"), -1, 0, -1)
		sent := b.complete(b.deleting("render"))
		b.equal(b.last(deletePool).URL.RawQuery, "")
		_, err := b.Pool(b.Context(), sent.Ref)
		b.fails(err, backend.KindNotFound)
		_, err = b.Apply(b.Context(), backend.Change{Action: backend.Delete, Step: stepDropRecord, Pool: backend.Pool{Ref: sent.Ref}})
		b.must(err)
		b.equal(b.shop().Tags, map[string]string{"env": "prod"})
	})
}

func TestADeletePlanNamesTheAttachedNodes(t *testing.T) {
	inDemo(t, func(b *bed) {
		b.cloud.Resize(keyOf("legacy"), -1, 2, -1)
		change, attached := b.deleting("legacy"), b.cloud.Machines(keyOf("legacy"))[0].ID
		warnings := lines(b.preview(change).Warnings)
		b.says(warnings, "1 node attached by hand: "+attached, "can be released with its disks")
		b.hides(warnings, "left running")

		b.cloud.Deny("cs:DescribeClusterNodes")
		b.says(lines(b.preview(change).Warnings), "attached by hand can be too", "not checked")
		b.complete(change)
		b.equal(len(b.cloud.Unreleased(keyOf("legacy"))), 0)
	})
}

func TestADeleteLowersMinFirst(t *testing.T) {
	demoCase(t, "with nodes", func(b *bed) {
		change := b.deleting("workers")
		b.equal(b.preview(change).Calls, []string{modify + " auto_scaling: enable=true min=0 max=20", deletePool + " force=true"})
		b.complete(b.lowerMin(change))
		b.equal(b.exists("workers"), false)
	})
	demoCase(t, "while launches fail", func(b *bed) {
		b.start(b.resize("transcode", autoscaled(3, 5)))
		b.complete(b.lowerMin(b.deleting("transcode")))
		b.equal(b.exists("transcode"), false)
	})
	demoCase(t, "unless it is 0", func(b *bed) {
		b.cloud.Resize(keyOf("workers"), 0, -1, 20)
		b.complete(b.lowerMin(b.deleting("workers")))
		b.equal([]any{b.exists("workers"), len(b.sent(modify))}, []any{false, 0})
	})
	demoCase(t, "though the answer to that is lost", func(b *bed) {
		b.front.Inject(func(call sim.Call) sim.Fault {
			return map[string]sim.Fault{http.MethodPut: sim.LostAnswer}[call.Method]
		})
		b.complete(b.lowerMin(b.deleting("workers")))
		b.equal([]any{b.exists("workers"), len(b.sent(modify))}, []any{false, 1})
	})
}

func TestAFailedDeletionCanBeRepeated(t *testing.T) {
	demoCase(t, "and nothing else is offered", func(b *bed) {
		b.stick()
		change := b.deleting("workers")
		rules := change.Pool.Rules
		b.equal([]any{rules.Blocked, rules.WhyNot(backend.Delete), len(b.preview(change).Refusals)}, []any{"", "", 0})
		b.says(rules.WhyNot(backend.Scale), "delete it again")
		b.says(change.Pool.Issues[0].Hint, "delete it again", "Auto Scaling console")
	})
	demoCase(t, "where ACK takes the new min", func(b *bed) {
		b.cloud.ModifyAfterFailedDelete()
		b.stick()
		b.complete(b.lowerMin(b.deleting("workers")))
		b.equal(b.exists("workers"), false)
	})
	demoCase(t, "where it does not, once the group is empty", func(b *bed) {
		b.stick()
		b.says(lines(b.preview(b.deleting("workers")).Warnings), "Auto Scaling console")
		sent := b.start(b.lowerMin(b.deleting("workers")))
		time.Sleep(time.Minute)
		b.equal(b.task(sent).State, backend.TaskFailed)

		b.cloud.EmptyGroup(keyOf("workers"))
		time.Sleep(time.Minute)
		b.complete(b.lowerMin(b.deleting("workers")))
		b.equal(b.exists("workers"), false)
	})
}
