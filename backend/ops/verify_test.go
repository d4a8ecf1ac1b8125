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

func (b *bed) wantVerified(operation store.Operation, by backend.Reporter, evidence string) {
	b.t.Helper()
	b.wantOutcome(operation, store.Succeeded, "")
	if operation.VerifiedBy != by {
		b.t.Errorf("verified by %q, want %q: %s", operation.VerifiedBy, by, operation.Evidence)
	}
	wantText(b.t, operation.Evidence, evidence)
}

// follow carries a request out, and gives all that its progress said.
func (b *bed) follow(request ops.Request, said ops.Confirmation) (operation store.Operation, progress []string) {
	batch := b.Begin(b.Plan(request), said)
	for operation = batch.Operations()[0]; operation.Outcome == store.Running; operation = batch.Operations()[0] {
		progress = slices.Compact(append(progress, operation.Progress))
		time.Sleep(100 * time.Millisecond)
	}
	batch.Wait(b.t.Context())
	return operation, progress
}

func TestGrowingWaitsForReadyNodes(t *testing.T) {
	inBed(t, func(b *bed) {
		grown, progress := b.follow(scaleTo(apps, 5), ops.Confirmation{})
		b.wantVerified(grown, backend.ByCluster, "5 machines · 5 Ready")
		if !slices.Contains(progress, "5 machines · 4 Ready · 1 joining") {
			b.t.Errorf("progress: %q", progress)
		}
		b.wantVerified(b.try(scaleTo(apps, 2)), backend.ByCluster, "2 machines · 2 Ready")
	})
}

func TestMachinesThatNeverJoinAreNoSuccess(t *testing.T) {
	inBed(t, func(b *bed) {
		timedOut := b.try(scaleTo("orders/edge", 5))
		b.wantOutcome(timedOut, store.Unknown, "5 machines, 3 Ready nodes")
		wantText(b.t, timedOut.Error, "likely causes: the node role")
		// By now they are as old as a machine that was down beforehand.
		again, err := b.Start("laptop").Ops.Wait(b.t.Context(), "1", time.Minute)
		if err != nil {
			b.t.Fatal(err)
		}
		b.wantOutcome(again[0], store.Unknown, "5 machines, 3 Ready nodes")

		b.ACK.SetNeverJoins(b.Truth("ack", "shop-cn", "api").Key, true)
		b.wantOutcome(b.try(scaleTo("shop-cn/api", 6)), store.Unknown, "6 machines, 4 Ready nodes")
	}, "ack")
}

func TestANodeThatWasDeadBeforehandHoldsNothing(t *testing.T) {
	inBed(t, func(b *bed) {
		b.wantVerified(b.try(scaleTo("orders/packers", 6)), backend.ByCluster, "6 machines · 5 Ready · 1 down beforehand")
		b.wantVerified(b.try(scaleTo("orders/mailer", 4)), backend.ByCluster, "4 machines · 2 Ready · 2 down beforehand")
		b.wantVerified(b.try(scaleTo("shop-cn/feed", 5)), backend.ByCluster, "5 machines · 3 Ready · 2 down beforehand")
		b.wantVerified(b.try(scaleTo("orders/gateway", 2)), backend.ByCluster, "2 machines · 0 Ready · 2 down")

		// Nor does it stand in for a new one.
		b.AWS.SetNeverJoins(b.Truth("eks", "orders", "packers").Key, true)
		b.wantOutcome(b.try(scaleTo("orders/packers", 7)), store.Unknown, "7 machines, 5 Ready nodes")
	}, "ack")
}

func TestWithNoWayInTheOutcomeIsTheCloudsAndSaysSo(t *testing.T) {
	inBed(t, func(b *bed) {
		b.AWS.Kube("orders").Deny("list nodes")
		b.wantVerified(b.try(scaleTo("orders/edge", 5)), backend.ByCloud, "~5 of 5 nodes ready; by the cloud's word alone, since the cluster could not be asked")
		blind := b.Start("desk", func(source *fleet.Source) { source.CloudOnly = true })
		b.wantVerified(blind.Do(scaleTo("shop-cn/feed", 5)), backend.ByCloud, "stays out of its clusters")
	}, "ack")
}

func TestAClusterThatFallsSilentConfirmsNothing(t *testing.T) {
	inBed(t, func(b *bed) {
		atUpdate(b.Process, nil, func() { b.AWS.Kube("orders").Silence(true) })
		b.wantOutcome(b.try(scaleTo("orders/edge", 5)), store.Unknown, "the cloud has done its part, and the cluster could not be asked")
	})
}

func TestAWriteToADefinitionIsVerifiedThroughItsTwin(t *testing.T) {
	inBed(t, func(b *bed) {
		const runners = "mgmt/eu-west-1/platform/platform-runners"
		b.wantVerified(b.try(scaleTo(runners, 3)), backend.ByCluster, "3 machines · 3 Ready")
		b.AWS.SetNeverJoins(b.Truth("eks", "platform", "runners").Key, true)
		batch := b.Begin(b.Plan(scaleTo(runners, 4)), ops.Confirmation{})
		for _, silent := range []bool{true, false} {
			time.Sleep(2 * time.Minute)
			b.AWS.Kube("platform").Silence(silent)
		}
		batch.Wait(b.t.Context())
		b.wantOutcome(batch.Operations()[0], store.Unknown, "4 machines, 3 Ready nodes")
	}, "crossplane")
}

func TestATaintOrLabelSaysWhereItHasArrived(t *testing.T) {
	inBed(t, func(b *bed) {
		taint := on(backend.SetTaints, "orders/packers")
		taint.Taints, _ = ops.ParseTaints([]string{"a=b:NoSchedule"})
		b.wantVerified(b.try(taint), backend.ByCluster, "arrived on 3 of 3 live nodes")

		b.AWS.KeepNodeSettings(appsKey, true)
		label := on(backend.SetLabels, apps)
		label.Pairs, _ = ops.ParseLabels([]string{"tier=front"})
		began := time.Now()
		b.wantOutcome(b.try(label), store.Unknown, "arrived on 0 of 3 live nodes")
		if took := time.Since(began); took > 3*time.Minute {
			b.t.Errorf("it was watched for %s of simulated time", took)
		}
	})
}

func TestASuspendWarnsOfWhatKeepsMachines(t *testing.T) {
	inBed(t, func(b *bed) {
		plan := b.Plan(on(backend.Suspend, "orders/sessions"))
		wantWarning(b.t, plan, "kept by scale-in protection on 3 machines")
		b.wantOutcome(b.Apply(plan, ops.Confirmation{})[0], store.Unknown, "3 nodes still to go, kept by scale-in protection")
	})
}

func TestADrainDoesNotWaitForADeadNode(t *testing.T) {
	inBed(t, func(b *bed) {
		plan := b.Plan(ops.Request{Action: backend.Drain, Names: []string{"orders/packers"}, Nodes: []string{deadPacker}})
		wantWarning(b.t, plan, "is dead")
		ctx, cancel := context.WithTimeout(b.t.Context(), 30*time.Second)
		defer cancel()
		batch := b.Begin(plan, ops.Confirmation{})
		batch.Wait(ctx)
		b.wantVerified(batch.Operations()[0], backend.ByCluster, "1 dead node: "+deadPacker)
	})
}

func TestADrainsProgressSaysThatTheNodeIsDead(t *testing.T) {
	inBed(t, func(b *bed) {
		_, progress := b.follow(ops.Request{Action: backend.Drain, Names: []string{"orders/packers"}, Nodes: []string{deadPacker}}, ops.Confirmation{})
		if said := strings.Join(progress, "\n"); strings.Contains(said, "waiting") || !strings.Contains(said, "dead") {
			t.Errorf("progress: %q", progress)
		}
	})
}
