package ops

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/kube"
	"pooldeck/backend/store"
)

// observeTurn reads the task and the pool, and leaves the rest to judge.
func (j *job) observeTurn(turn *store.Replacement, judge func(context.Context, fleet.Confirmed) (verdict, error)) observer {
	return func(ctx context.Context) (verdict, error) {
		if err := j.askForTask(ctx); err != nil {
			return verdict{}, err
		}
		pool, err := j.fleet.ReadPool(ctx, j.op.Ref)
		switch {
		case backend.KindOf(err) == backend.KindNotFound, err == nil && store.KeyOf(pool) != j.op.Pool:
			return verdictOf(store.Failed, "the pool was deleted meanwhile"), nil
		case err != nil:
			return verdict{}, err
		case j.task.State == backend.TaskFailed:
			if turn.Sent() {
				turn.Stage = store.Emptying
			}
			return j.taskFailure(), nil
		}
		seen, err := judge(ctx, j.fleet.Confirm(ctx, pool))
		if seen.outcome == store.Running {
			seen.text = newsOf(turn, seen.text)
		}
		return seen, err
	}
}

func (j *job) observeGrowth(turn *store.Replacement) observer {
	return j.observeTurn(turn, func(_ context.Context, seen fleet.Confirmed) (verdict, error) {
		if !seen.Wanted().Is(turn.Size + 1) {
			if j.task.State == backend.TaskRunning || !j.absentTooLong() {
				return j.waiting("waiting for the cloud to raise desired"), nil
			}
			return verdictOf(store.Failed, "desired is %s, and not the %d that was asked for", seen.Wanted(), turn.Size+1), nil
		}
		successor := j.judgeSuccessor(turn, seen, turn.Size+1)
		if successor.outcome == store.Succeeded && (j.task.State == backend.TaskRunning || seen.State == backend.StateUpdating) {
			return j.waiting("the cloud is applying it"), nil
		}
		return successor, nil
	})
}

func (j *job) observeRemoval(turn *store.Replacement) observer {
	return j.observeTurn(turn, func(ctx context.Context, seen fleet.Confirmed) (verdict, error) {
		machines, err := seen.Members, error(nil)
		if machines == nil {
			machines, err = j.fleet.Machines(ctx, seen.Pool)
		}
		// An empty list from a cloud that could not count is not news of the machine.
		if err != nil || !seen.Total.Known {
			return verdict{}, cmp.Or(err, error(backend.Errorf(backend.KindUnreachable, "the cloud did not count its machines")))
		}
		standing := j.judgeRemoval(turn, seen, machines)
		if standing.outcome == store.Succeeded {
			turn.Stage, turn.Peers = store.Replaced, nil
			j.save()
		}
		return standing, nil
	})
}

func (j *job) judgeRemoval(turn *store.Replacement, seen fleet.Confirmed, machines []backend.Node) verdict {
	i := slices.IndexFunc(machines, func(machine backend.Node) bool { return machine.ID == turn.Machine })
	busy := j.task.State == backend.TaskRunning || seen.State == backend.StateUpdating
	if i >= 0 && machines[i].Phase != backend.Leaving {
		if busy {
			j.absentSince = time.Time{}
		} else if j.absentTooLong() {
			turn.Stage = store.Emptying
			return verdictOf(store.Failed, "the machine is still in the pool, and the cloud shows no sign of removing it")
		}
		return j.waiting("waiting for the cloud to remove it")
	}
	turn.Stage = store.Removed
	expected := turn.Size
	if turn.Shrink {
		expected--
	} else if successor := j.judgeSuccessor(turn, seen, expected); successor.outcome != store.Succeeded {
		return successor
	}
	switch size := seen.Wanted(); {
	case i >= 0:
		return verdictOf(store.Running, "the machine is stopping")
	case busy:
		return j.waiting("the cloud is applying it")
	case size.Known && size.N != expected:
		j.warn("After %s went, desired is %d, where %d was expected: the cloud, an autoscaler or a person has moved it.", turn.Label(), size.N, expected)
		unshrunk := fmt.Sprintf("%s is gone, but desired is %d, and not %d", turn.Label(), size.N, expected)
		switch {
		case !turn.Shrink || size.N < expected:
		case !j.late:
			return verdictOf(store.Failed, "%s", unshrunk)
		case !turn.Acknowledged:
			return verdictOf(store.Unknown, "%s; the cloud never confirmed the removal, so something else may have taken the machine", unshrunk)
		}
	}
	return verified(seen.ReadyFrom, "")
}

// judgeSuccessor is Succeeded once the pool has a Ready node that it did not
// have when the turn began, and one Ready node more than the others were then:
// a new node that only makes up for another is no successor.
func (j *job) judgeSuccessor(turn *store.Replacement, seen fleet.Confirmed, wanted int) verdict {
	if seen.Inside == nil {
		return verdictOf(store.Running, "no successor can be seen, since %s", unheard(seen.Pool))
	}
	others := slices.DeleteFunc(slices.Clone(seen.ReadyNodes), func(node kube.Node) bool { return node.ID == turn.Machine })
	size := seen.Wanted().Or(backend.Known(wanted)).N
	if len(others) >= min(turn.ReadyPeers+1, size) {
		if i := slices.IndexFunc(others, func(node kube.Node) bool { return !slices.Contains(turn.Peers, node.Key()) }); i >= 0 {
			turn.Successor = others[i].Name
			return verified(backend.ByCluster, "")
		}
		if size < wanted && turn.Stage == store.Removed {
			turn.Stage, turn.Peers = store.Replaced, nil
			return verdictOf(store.Unknown, "%s was removed, and no successor is due, since desired has been lowered to %d", turn.Label(), size)
		}
	}
	if cause := failingSince(seen.Pool, j.op.SentAt.Truncate(time.Second)); cause != "" {
		return verdictOf(store.Failed, "the successor of %s cannot start: %s", turn.Label(), cause)
	}
	down := excused(&store.Operation{Down: turn.Peers}, seen.Pool)
	return verdict{
		outcome: store.Running, text: "waiting for a successor · " + tally(seen.Pool, wanted, down),
		overdue: fmt.Sprintf("%s has no Ready successor: %s", turn.Label(), shortfall(seen.Pool, wanted, down)),
	}
}
