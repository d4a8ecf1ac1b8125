package karpenter

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pooldeck/backend"
	"pooldeck/backend/internal/mask"
)

const (
	// A claim that was decided on before the limit fell can still appear: soon as a rule, and
	// where pods were waiting, as late as the minute that Karpenter allows a round of scheduling.
	launchUnderWay, roundUnderWay = 5 * time.Second, 70 * time.Second
	podsWaited                    = "pods were waiting"
)

var (
	done   = backend.Task{State: backend.TaskDone}
	unseen = backend.Task{State: backend.TaskUnseen}
)

func running(format string, args ...any) backend.Task {
	return backend.Task{State: backend.TaskRunning, Detail: fmt.Sprintf(format, args...)}
}

// unseenFor is a task that runs on, with the failure that hides some of it.
func unseenFor(err error, what string) backend.Task {
	task := running("%s cannot be seen: %v", what, err)
	task.Cause = backend.ErrorIn(err)
	return task
}

// Task goes by the pool and its claims, since Karpenter keeps no account of a change.
func (r *resident) Task(ctx context.Context, sent backend.Sent) (backend.Task, error) {
	if sent.Action == backend.Replace {
		return unseen, nil
	}
	at, err := r.find(ctx, sent.Ref)
	if err != nil {
		return backend.Task{}, err
	}
	task, err := at.task(ctx, sent)
	if err != nil && !backend.KindOf(err).Transient() && backend.KindOf(err) != backend.KindLogin {
		// The pool alone would pass for done, with the controller down or nodes left.
		return unseenFor(err, "its progress"), nil
	}
	return task, err
}

func (p place) task(ctx context.Context, sent backend.Sent) (backend.Task, error) {
	now, err := p.definition(ctx)
	gone := backend.KindOf(err) == backend.KindNotFound
	switch {
	case err != nil && !gone:
		return backend.Task{}, err
	case sent.Action == backend.Delete && (gone || now.DeletionTimestamp != nil):
		left, err := p.machines(ctx)
		return left.departure(), err
	case gone, sent.Action == backend.Delete:
		return unseen, nil
	case sent.Action == backend.Clone:
		return now.creation(), nil
	case sent.Action != backend.Suspend, sent.Step == stepLimit:
		return now.uptake(sent), nil
	case !now.sizes().AtZero():
		return unseen, nil
	}
	left, err := p.machines(ctx)
	left.nodePool = now
	return left.suspension(sent), err
}

const awaitingController = "waiting for Karpenter's controller to act on it; check that it is running"

// uptake is done once the controller has acted on the generation that a patch made.
func (n *nodePool) uptake(sent backend.Sent) backend.Task {
	made, err := strconv.ParseInt(sent.Receipt.TaskID, 10, 64)
	landed := err == nil && n.Generation >= made
	switch {
	case landed && n.observed() >= made:
		return done
	case sent.Step != stepLimit && !landed:
		return unseen
	case sent.Step != stepLimit, time.Since(sent.At) < controllerGrace:
		return running(awaitingController)
	case !landed:
		return backend.Task{State: backend.TaskFailed, Detail: "the patch was never answered, and the pool does not show it"}
	}
	return backend.Task{State: backend.TaskFailed, Detail: "Karpenter's controller has not acted on the new limit, and seems to be down"}
}

func (n *nodePool) creation() backend.Task {
	switch ready := n.Status.Conditions.of("Ready"); ready.Status {
	case metav1.ConditionTrue:
		return done
	case metav1.ConditionFalse:
		return backend.Task{State: backend.TaskFailed, Detail: "the NodePool was made, and is not Ready: " + mask.Text(ready.Message)}
	}
	return running(awaitingController)
}

func (r reading) suspension(sent backend.Sent) backend.Task {
	task := r.departure()
	switch {
	case r.static() && task != done && r.observed() < r.Generation:
		return running(awaitingController)
	case r.static():
	case task == done && time.Since(sent.At) < launchUnderWay:
		return running("checking that no launch was under way")
	case task == done && sent.Receipt.TaskID == podsWaited && time.Since(sent.At) < roundUnderWay:
		return running("no node is left; pods were waiting, so a launch may be under way for up to a minute")
	default:
		task.Repeat = r.suspended() && slices.ContainsFunc(r.claims, func(c claim) bool { return !c.leaving() })
	}
	return task
}

// departure is done when no claim and no node is left. The pool's status reads 0 long before that.
func (r reading) departure() backend.Task {
	left := backend.Counted(len(r.claims)+len(r.strays), "node") + " still to go"
	undeleted := slices.DeleteFunc(slices.Clone(r.claims), claim.leaving)
	switch hold := r.holdOn(r.claims); {
	case hold != "":
		return running("%s, blocked by %s", left, hold)
	case len(undeleted) > 0:
		return running("%s, with %s not deleted", left, backend.Counted(len(undeleted), "NodeClaim"))
	case len(r.claims) > 0 && r.holdsErr != nil:
		return unseenFor(r.holdsErr, left+", and what may block them")
	case len(r.claims) > 0:
		return running("%s", left)
	case len(r.strays) > 0:
		return running("%s, with no NodeClaim: %s", left, backend.Some(r.strays))
	}
	return done
}
