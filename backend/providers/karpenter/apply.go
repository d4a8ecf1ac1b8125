package karpenter

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"pooldeck/backend"
	"pooldeck/backend/internal/spawn"
	"pooldeck/backend/internal/wire"
)

// The steps of a suspend of a pool that is sized by limits.
const (
	stepLimit  = "set the cpu limit to 0"
	stepClaims = "delete the claims"
)

const deletionsAtOnce = 8

var errChanged = backend.Errorf(backend.KindBusy, "the NodePool has just been changed by someone else").WithRemedy("check it with `pooldeck describe`, and try again")

func (*resident) Steps(change backend.Change) []backend.WriteStep {
	if change.Action != backend.Suspend || change.After.Sizes.HasDesired() {
		return nil
	}
	rest := ", with the old limit saved in its suspend record, and nodes still run"
	if change.After.Sizes.Limits != change.Pool.Rules.Sizes.Suspended(change.Pool.Sizes).Limits {
		rest = ", with the old limit saved in its suspend record and its other limits put back, and nodes still run"
	}
	return []backend.WriteStep{
		{
			Name: stepLimit, After: change.After, Failure: "no NodeClaim was deleted: ",
			Leaves: "its cpu limit is 0" + rest, MayLeave: "its cpu limit may be 0" + rest,
		},
		{Name: stepClaims},
	}
}

func (r *resident) Apply(ctx context.Context, change backend.Change) (backend.Receipt, error) {
	if reason := change.Pool.Rules.WhyNot(change.Action); reason != "" {
		return backend.Receipt{}, backend.Errorf(backend.KindUnsupported, "%s", reason)
	}
	ctx = wire.Urgent(ctx)
	at, err := r.find(ctx, change.Pool.Ref)
	switch {
	case err != nil:
		return backend.Receipt{}, err
	case change.Action == backend.Clone:
		return backend.Receipt{}, at.clone(ctx, change)
	case change.Action == backend.Delete:
		return backend.Receipt{}, at.delete(ctx, nodePools, at.name, types.UID(change.Pool.UID))
	case change.Action == backend.Replace:
		return backend.Receipt{}, at.removeMachine(ctx, change.Machines[0])
	case change.Step == stepClaims:
		receipt := at.forecast(ctx, change)
		return receipt, at.deleteClaims(ctx, change.Pool)
	}
	return at.edit(ctx, change)
}

// edit gives, as its task, the generation that a live controller will report.
func (p place) edit(ctx context.Context, change backend.Change) (receipt backend.Receipt, err error) {
	err = p.patch(ctx, func(now *nodePool) (patch, error) {
		if !now.isAsRead(change) {
			return patch{}, errChanged
		}
		edits, generation := now.patchFor(change), now.Generation
		if edits.changesSpec() {
			generation++
		}
		receipt.TaskID = strconv.FormatInt(generation, 10)
		if err := change.Checkpoint(receipt); err != nil {
			return patch{}, backend.Errorf(backend.KindRejected, "nothing was sent: %v", err)
		}
		return edits, nil
	})
	return receipt, err
}

// isAsRead compares what a change writes with what it was planned from.
func (n *nodePool) isAsRead(change backend.Change) bool {
	read := change.Pool
	switch {
	case string(n.UID) != read.UID:
		return false
	case change.Action == backend.SetTaints:
		return slices.Equal(n.template().Taints, read.Taints)
	case change.Action == backend.SetLabels:
		return maps.Equal(n.Spec.Template.Metadata.Labels, read.Labels)
	}
	return n.sizes() == read.Sizes && n.Annotations[recordKey] == read.RecordText
}

func (r *resident) KeepRecord(ctx context.Context, pool backend.Pool, text string) error {
	at, err := r.find(ctx, pool.Ref)
	if err != nil {
		return err
	}
	return at.patch(wire.Urgent(ctx), func(now *nodePool) (edits patch, err error) {
		if string(now.UID) != pool.UID || now.Annotations[recordKey] != pool.RecordText {
			return edits, errChanged
		}
		edits.Metadata.ResourceVersion, edits.Metadata.Annotations = now.ResourceVersion, map[string]*string{recordKey: &text}
		if text == "" {
			edits.Metadata.Annotations = map[string]*string{recordKey: nil, numberKey: nil}
		}
		return edits, nil
	})
}

// delete leaves the finalizers to their controller. The id keeps it from a later object of the same name.
func (p place) delete(ctx context.Context, resource schema.GroupVersionResource, name string, id types.UID) error {
	return p.Write("delete "+resource.Resource+"/"+name, func(api dynamic.Interface) error {
		return api.Resource(resource).Delete(ctx, name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &id}})
	})
}

func (p place) removeMachine(ctx context.Context, id string) error {
	claims, err := p.claims(ctx)
	if err != nil {
		return err
	}
	claims = slices.DeleteFunc(claims, func(c claim) bool { return c.id() != id })
	if len(claims) != 1 {
		return backend.Errorf(backend.KindRejected, "the pool has %s for the machine %s", backend.Counted(len(claims), "NodeClaim"), id).WithRemedy("delete the right one with kubectl")
	}
	return p.delete(ctx, nodeClaims, claims[0].name, claims[0].uid)
}

// forecast notes whether pods were waiting for the pool when its limit fell, so that Karpenter may be deciding on a node for them.
func (p place) forecast(ctx context.Context, change backend.Change) backend.Receipt {
	if change.Checkpoint == nil {
		return backend.Receipt{} // a repeat
	}
	waiting, err := p.Waiting(ctx)
	if err != nil || waiting.MayLaunchFor(change.Pool, change.Pool.Modified) {
		return backend.Receipt{TaskID: podsWaited}
	}
	return backend.Receipt{}
}

// deleteClaims is safe to repeat. It reads the pool after its claims, so that it never deletes one that a resume has brought.
func (p place) deleteClaims(ctx context.Context, suspended backend.Pool) error {
	claims, err := p.claims(ctx)
	if err != nil {
		return err
	}
	now, err := p.definition(ctx)
	if err != nil {
		return err
	}
	if string(now.UID) != suspended.UID || !now.suspended() {
		return errChanged
	}
	results := spawn.Map(slices.DeleteFunc(claims, claim.leaving), deletionsAtOnce, func(c claim) error {
		if err := p.delete(ctx, nodeClaims, c.name, c.uid); backend.KindOf(err) != backend.KindNotFound {
			return err
		}
		return nil
	})
	err = cmp.Or(results...)
	if err != nil && slices.ContainsFunc(results, func(one error) bool { return one == nil || backend.KindOf(one) == backend.KindLost }) {
		return backend.Errorf(backend.KindLost, "some NodeClaims may not have been deleted: %v", err)
	}
	return err
}
