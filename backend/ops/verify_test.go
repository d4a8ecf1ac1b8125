package ops_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/ops"
	"pooldeck/backend/store"
)

func (f *fixture) wantVerified(operation store.Operation, by backend.Reporter, evidence string) {
	f.t.Helper()
	f.wantOutcome(operation, store.Succeeded, "")
	if operation.VerifiedBy != by {
		f.t.Errorf("verified by %q, want %q: %s", operation.VerifiedBy, by, operation.Evidence)
	}
	wantText(f.t, operation.Evidence, evidence)
}

// follow carries a request out, and gives all that its progress said.
func (f *fixture) follow(request ops.Request, said ops.Confirmation) (operation store.Operation, progress []string) {
	batch := f.Begin(f.Plan(request), said)
	for operation = batch.Operations()[0]; operation.Outcome == store.Running; operation = batch.Operations()[0] {
		progress = slices.Compact(append(progress, operation.Progress))
		time.Sleep(100 * time.Millisecond)
	}
	batch.Wait(f.t.Context())
	return operation, progress
}

func TestGrowingWaitsForReadyNodes(t *testing.T) {
	withFixture(t, func(f *fixture) {
		grown, progress := f.follow(scaleTo(apps, 5), ops.Confirmation{})
		f.wantVerified(grown, backend.ByCluster, "5 machines · 5 Ready")
		if !slices.Contains(progress, "5 machines · 4 Ready · 1 joining") {
			f.t.Errorf("progress: %q", progress)
		}
		f.wantVerified(f.try(scaleTo(apps, 2)), backend.ByCluster, "2 machines · 2 Ready")
	})
}

func TestMachinesThatNeverJoinAreNoSuccess(t *testing.T) {
	withFixture(t, func(f *fixture) {
		timedOut := f.try(scaleTo("orders/edge", 5))
		f.wantOutcome(timedOut, store.Unknown, "5 machines, 3 Ready nodes")
		wantText(f.t, timedOut.Error, "likely causes: the node role")
		// By now they are as old as a machine that was down beforehand.
		again, err := f.Start("laptop").Ops.Wait(f.t.Context(), "1", time.Minute)
		if err != nil {
			f.t.Fatal(err)
		}
		f.wantOutcome(again[0], store.Unknown, "5 machines, 3 Ready nodes")

		f.ACK.SetNeverJoins(f.Truth("ack", "shop-cn", "api").Key, true)
		f.wantOutcome(f.try(scaleTo("shop-cn/api", 6)), store.Unknown, "6 machines, 4 Ready nodes")
	}, "ack")
}

func TestANodeThatWasDeadBeforehandHoldsNothing(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.wantVerified(f.try(scaleTo("orders/packers", 6)), backend.ByCluster, "6 machines · 5 Ready · 1 down beforehand")
		f.wantVerified(f.try(scaleTo("orders/mailer", 4)), backend.ByCluster, "4 machines · 2 Ready · 2 down beforehand")
		f.wantVerified(f.try(scaleTo("shop-cn/feed", 5)), backend.ByCluster, "5 machines · 3 Ready · 2 down beforehand")
		f.wantVerified(f.try(scaleTo("orders/gateway", 2)), backend.ByCluster, "2 machines · 0 Ready · 2 down")

		// Nor does it stand in for a new one.
		f.AWS.SetNeverJoins(f.Truth("eks", "orders", "packers").Key, true)
		f.wantOutcome(f.try(scaleTo("orders/packers", 7)), store.Unknown, "7 machines, 5 Ready nodes")
	}, "ack")
}

func TestWithNoWayInTheOutcomeIsTheCloudsAndSaysSo(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.AWS.Kube("orders").Deny("list nodes")
		f.wantVerified(f.try(scaleTo("orders/edge", 5)), backend.ByCloud, "~5 of 5 nodes ready; confirmed by the cloud only, since the cluster could not be asked")
		blind := f.Start("desk", func(source *fleet.Source) { source.CloudOnly = true })
		f.wantVerified(blind.Do(scaleTo("shop-cn/feed", 5)), backend.ByCloud, "is cloud-only")
	}, "ack")
}

func TestAClusterThatFallsSilentConfirmsNothing(t *testing.T) {
	withFixture(t, func(f *fixture) {
		atUpdate(f.Process, nil, func() { f.AWS.Kube("orders").Silence(true) })
		f.wantOutcome(f.try(scaleTo("orders/edge", 5)), store.Unknown, "the cloud has finished, but the cluster could not be asked")
	})
}

func TestAWriteToADefinitionIsVerifiedThroughItsTwin(t *testing.T) {
	withFixture(t, func(f *fixture) {
		const runners = "mgmt/eu-west-1/platform/platform-runners"
		f.wantVerified(f.try(scaleTo(runners, 3)), backend.ByCluster, "3 machines · 3 Ready")
		f.AWS.SetNeverJoins(f.Truth("eks", "platform", "runners").Key, true)
		batch := f.Begin(f.Plan(scaleTo(runners, 4)), ops.Confirmation{})
		for _, silent := range []bool{true, false} {
			time.Sleep(2 * time.Minute)
			f.AWS.Kube("platform").Silence(silent)
		}
		batch.Wait(f.t.Context())
		f.wantOutcome(batch.Operations()[0], store.Unknown, "4 machines, 3 Ready nodes")
	}, "crossplane")
}

func TestATaintOrLabelSaysWhereItHasArrived(t *testing.T) {
	withFixture(t, func(f *fixture) {
		taint := on(backend.SetTaints, "orders/packers")
		taint.Taints, _ = ops.ParseTaints([]string{"a=b:NoSchedule"})
		f.wantVerified(f.try(taint), backend.ByCluster, "arrived on 3 of 3 live nodes")

		f.AWS.KeepNodeSettings(appsKey, true)
		label := on(backend.SetLabels, apps)
		label.Pairs, _ = ops.ParseLabels([]string{"tier=front"})
		began := time.Now()
		f.wantOutcome(f.try(label), store.Unknown, "arrived on 0 of 3 live nodes")
		if took := time.Since(began); took > 3*time.Minute {
			f.t.Errorf("it was watched for %s of simulated time", took)
		}
	})
}

func TestASuspendWarnsOfWhatKeepsMachines(t *testing.T) {
	withFixture(t, func(f *fixture) {
		plan := f.Plan(on(backend.Suspend, "orders/sessions"))
		wantWarning(f.t, plan, "kept by scale-in protection on 3 machines")
		f.wantOutcome(f.Apply(plan, ops.Confirmation{})[0], store.Unknown, "3 nodes still to go, kept by scale-in protection")
	})
}

func TestADrainDoesNotWaitForADeadNode(t *testing.T) {
	withFixture(t, func(f *fixture) {
		plan := f.Plan(ops.Request{Action: backend.Drain, Names: []string{"orders/packers"}, Nodes: []string{deadPacker}})
		wantWarning(f.t, plan, "is unreachable")
		ctx, cancel := context.WithTimeout(f.t.Context(), 30*time.Second)
		defer cancel()
		batch := f.Begin(plan, ops.Confirmation{})
		batch.Wait(ctx)
		f.wantVerified(batch.Operations()[0], backend.ByCluster, "1 dead node: "+deadPacker)
	})
}

func TestADrainsProgressSaysThatTheNodeIsDead(t *testing.T) {
	withFixture(t, func(f *fixture) {
		_, progress := f.follow(ops.Request{Action: backend.Drain, Names: []string{"orders/packers"}, Nodes: []string{deadPacker}}, ops.Confirmation{})
		if said := strings.Join(progress, "\n"); strings.Contains(said, "waiting") || !strings.Contains(said, "dead") {
			t.Errorf("progress: %q", progress)
		}
	})
}
