package ack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

const (
	deleteFailed = "delete_failed"
	// longestMinChange bounds the wait for a new min to take effect.
	longestMinChange = time.Minute
	// emptyTheGroup is the one cure for delete_failed that is known to work.
	emptyTheGroup = "set its scaling group's min and max to 0 in the Auto Scaling console, wait until the group is empty, and delete the pool again"
)

// deletion is forced unless the pool is known to be empty.
func deletion(pool backend.Pool) call {
	remove := poolCall("DeleteClusterNodepool", http.MethodDelete, pool.Ref)
	if !pool.Total.Is(0) {
		remove.query["force"] = "true"
	}
	return remove
}

// refills reports whether ESS would replace each node that a deletion removes,
// which leaves the pool in delete_failed.
func refills(sizes backend.Sizes) bool { return sizes.Mode == backend.Autoscaled && sizes.Min.N > 0 }

// withoutMin keeps max, since a lower one starts a drain during which ACK takes no delete.
func withoutMin(sizes backend.Sizes) backend.Sizes {
	sizes.Min = backend.Known(0)
	return sizes
}

func (p *provider) reviewDeletion(ctx context.Context, preview *review, pool backend.Pool) error {
	if refills(pool.Sizes) {
		lowering, err := resize(pool.Sizes, withoutMin(pool.Sizes))
		if err != nil {
			return err
		}
		preview.Calls = []string{"ModifyClusterNodePool " + lowering.summary()}
		preview.Warn("Min is first lowered from %s to 0, or ESS would replace the nodes and the deletion would fail. It is put back if ACK refuses the delete.", pool.Sizes.Min)
	}
	if pool.Status == deleteFailed {
		preview.Warn("An earlier deletion failed, and ACK may take no change of min now. If this one fails too, %s.", emptyTheGroup)
	}
	remove := deletion(pool)
	if remove.query["force"] == "" {
		preview.Calls = append(preview.Calls, remove.action)
		return nil
	}
	preview.Calls = append(preview.Calls, remove.action+" force=true")
	preview.Warn("The pool's nodes are removed with it. Pay-as-you-go instances are released with their disks, and any that were attached by hand can be too.")
	detail, err := p.readPool(ctx, pool.Ref)
	if err != nil {
		return err
	}
	nodes, err := p.reviewLeavingNodes(ctx, preview, pool.Ref, detail)
	var attached []string
	for _, node := range nodes {
		if node.attached() && !node.subscribed() {
			attached = append(attached, node.ID)
		}
	}
	if len(attached) > 0 {
		preview.Warn("The pool has %s attached by hand: %s. Such a node can be released with its disks; to keep it, first remove it from the pool in the ACK console, without releasing it.",
			backend.Counted(len(attached), "node"), backend.Some(attached))
	}
	return err
}

// deletePool leaves a pool that it cannot delete with the min that it had, or says that it could not.
func (p *provider) deletePool(ctx context.Context, pool backend.Pool) (backend.Receipt, error) {
	if !refills(pool.Sizes) {
		return p.submit(ctx, deletion(pool))
	}
	// One try: if it is throttled, the caller reads the pool again before the next.
	touched, err := p.setBounds(ctx, pool, withoutMin(pool.Sizes), p.submit)
	// A pool in delete_failed may take no change, and its group may have been emptied in ESS.
	if err != nil && (pool.Status != deleteFailed || backend.KindOf(err) == backend.KindThrottled) {
		failure := reworded(err, "the pool was not deleted, because its min could not first be lowered to 0: ")
		if failure.Kind == backend.KindLost {
			failure.Kind = backend.KindUnreachable
		}
		return backend.Receipt{}, p.restoreMin(ctx, pool, touched, failure)
	}
	receipt, err := p.submitUntilHeard(ctx, deletion(pool))
	if err == nil || backend.KindOf(err) == backend.KindLost {
		return receipt, err
	}
	return receipt, p.restoreMin(ctx, pool, touched, reworded(err, ""))
}

// submitUntilHeard repeats only a write that was throttled or never left.
func (p *provider) submitUntilHeard(ctx context.Context, write call) (backend.Receipt, error) {
	return wire.Read(ctx, func() (backend.Receipt, error) { return p.submit(ctx, write) })
}

func reworded(err error, lead string) *backend.Error {
	failure := backend.Error{Kind: backend.KindUnreachable, Message: err.Error()}
	if described, ok := errors.AsType[*backend.Error](err); ok {
		failure = *described
	}
	failure.Message = lead + failure.Message
	return &failure
}

// setBounds returns once the bounds are in effect. touched is false only if the write is known not to have landed.
func (p *provider) setBounds(ctx context.Context, pool backend.Pool, sizes backend.Sizes, submit func(context.Context, call) (backend.Receipt, error)) (touched bool, err error) {
	body, err := resize(pool.Sizes, sizes)
	if err != nil {
		return false, err
	}
	receipt, err := submit(ctx, body.call(pool.Ref))
	if err != nil && backend.KindOf(err) != backend.KindLost {
		return false, err
	}
	for try, began := 0, time.Now(); time.Since(began) < longestMinChange; try++ {
		if err := wire.Sleep(ctx, wire.Backoff(min(try, 4))); err != nil {
			return true, err
		}
		task, err := p.Task(ctx, backend.Sent{Ref: pool.Ref, Receipt: receipt})
		if task.State == backend.TaskFailed {
			return true, backend.Errorf(backend.KindRejected, "%s", task.Detail)
		}
		now, unread := p.readPool(ctx, pool.Ref)
		if err != nil || unread != nil || now.sizes() != sizes {
			continue
		}
		// A pool that cannot get its nodes keeps its task running for ever.
		if state := now.Status.State; state == "scaling" || state != "updating" && task.State != backend.TaskRunning {
			return true, nil
		}
	}
	return true, backend.Errorf(backend.KindBusy, "the change was not seen to take effect within %v", longestMinChange)
}

// restoreMin is tried even after an interrupt. It returns why the pool was not deleted.
func (p *provider) restoreMin(ctx context.Context, pool backend.Pool, touched bool, failure *backend.Error) error {
	if !touched {
		return failure
	}
	lasting, cancel := context.WithTimeout(context.WithoutCancel(ctx), longestMinChange)
	defer cancel()
	now, err := p.readPool(lasting, pool.Ref)
	switch {
	case err != nil:
	case now.sizes() == withoutMin(pool.Sizes):
		_, err = p.setBounds(lasting, pool, pool.Sizes, p.submitUntilHeard)
	case now.sizes() == pool.Sizes && failure.Kind != backend.KindRejected:
		err = errors.New("the change may still take effect")
	}
	if err == nil {
		return failure
	}
	kind := backend.KindRejected
	if ctx.Err() != nil {
		kind = backend.KindLost // any other would be reported as an interrupt that changed nothing
	}
	return backend.Errorf(kind, "%v. Its min may now be 0, and could not be put back (%v); %s", failure, err, mendMin(pool.Sizes))
}

func mendMin(before backend.Sizes) string {
	return fmt.Sprintf("delete the pool again, or scale it with --min %s", before.Min)
}

// halfDeleted accounts for a delete with no receipt, which may have got no further than lowering min.
func (p *provider) halfDeleted(ctx context.Context, sent backend.Sent) (backend.Task, error) {
	now, err := p.readPool(ctx, sent.Ref)
	switch {
	case err != nil && backend.KindOf(err) != backend.KindNotFound:
		return backend.Task{}, err
	case err != nil, now.Status.State == "deleting", now.sizes() != withoutMin(sent.Before.Sizes):
		return backend.Task{State: backend.TaskUnseen}, nil
	case time.Since(sent.At) < 3*longestMinChange:
		return backend.Task{State: backend.TaskRunning, Detail: "min is 0; waiting for the deletion to show"}, nil
	}
	return backend.Task{State: backend.TaskFailed, Detail: "the pool's min was lowered to 0, and it was not deleted; " + mendMin(sent.Before.Sizes)}, nil
}
