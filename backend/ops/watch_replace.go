package ops

import (
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/kube"
	"pooldeck/backend/store"
)

// assessTurn says what one look at a turn's growth or removal means, and how the turn then stands.
func assessTurn(l look, turn store.Replacement) (found verdict, _ timers, _ store.Replacement) {
	listed := slices.IndexFunc(l.machines, func(machine backend.Node) bool { return machine.ID == turn.Machine })
	switch {
	case l.pool == nil:
		found = failed(deletedMidReplace)
	case l.task.State == backend.TaskFailed:
		if turn.Sent() {
			turn.Stage = store.Emptying
		}
		found = l.taskFailure()
	case !turn.Sent():
		if !l.pool.Wanted().Is(turn.Size+1) && l.task.State != backend.TaskRunning {
			l.absentSince = l.absence()
		}
		found, turn = l.assessGrowth(turn)
	case listed < 0 || l.machines[listed].Phase == backend.Leaving:
		turn.Stage = store.Removed
		found, turn = l.assessRemoved(turn, listed >= 0)
	case l.updating():
		l.absentSince, found = time.Time{}, l.waiting(awaitingRemoval)
	case l.absentTooLong():
		turn.Stage, found = store.Emptying, failed(machineStays)
	default:
		l.absentSince, found = l.absence(), l.waiting(awaitingRemoval)
	}
	if found.outcome == store.Running {
		found.reason = onMachine(&turn, found.reason)
	}
	return found, l.timers, turn
}

func (l look) updating() bool {
	return l.task.State == backend.TaskRunning || l.pool.State == backend.StateUpdating
}

func (l look) assessGrowth(turn store.Replacement) (verdict, store.Replacement) {
	if !l.pool.Wanted().Is(turn.Size + 1) {
		if l.task.State == backend.TaskRunning || !l.absentTooLong() {
			return l.waiting(awaitingRaise), turn
		}
		return failed(notRaised.with(l.pool.Wanted(), turn.Size+1)), turn
	}
	found, turn := l.assessSuccessor(turn, turn.Size+1)
	if found.outcome == store.Succeeded && l.updating() {
		return l.waiting(cloudApplying), turn
	}
	return found, turn
}

// assessRemoved is for a machine that has gone, or is stopping.
func (l look) assessRemoved(turn store.Replacement, stopping bool) (found verdict, _ store.Replacement) {
	size, expected := l.pool.Wanted(), turn.Size
	if turn.Shrink {
		expected--
	} else {
		if turn.OnDemand {
			found, turn = l.assessRehoused(turn)
		} else {
			found, turn = l.assessSuccessor(turn, expected)
		}
		if found.outcome != store.Succeeded {
			return found, turn
		}
	}
	unshrunk := turn.Shrink && size.Known && size.N > expected
	switch {
	case stopping:
		return running(machineStopping), turn
	case l.updating():
		return l.waiting(cloudApplying), turn
	case unshrunk && !l.late:
		found = failed(notShrunk.with(turn.Label(), size, expected))
	case unshrunk && !turn.Acknowledged:
		found = unknown(removalUnanswered.with(notShrunk.with(turn.Label(), size, expected)))
	default:
		found, turn.Stage, turn.Peers, turn.Waiting = verified(l.pool.ReadyFrom, nil), store.Replaced, nil, nil
	}
	if size.Known && size.N != expected {
		found.warning = sizeMoved.with(turn.Label(), size, expected)
	}
	return found, turn
}

// assessSuccessor is Succeeded once the pool has a Ready node that it did not
// have when the turn began, and one Ready node more than the others were then:
// a new node that only makes up for another is no successor.
func (l look) assessSuccessor(turn store.Replacement, wanted int) (verdict, store.Replacement) {
	if l.pool.Inside == nil {
		return running(successorUnseen.with(clusterUnheard{l.pool.Unasked})), turn
	}
	others := slices.DeleteFunc(slices.Clone(l.readyNodes), func(node kube.Node) bool { return node.ID == turn.Machine })
	size := l.pool.Wanted().Or(backend.Known(wanted))
	if len(others) >= min(turn.ReadyPeers+1, size.N) {
		if i := slices.IndexFunc(others, func(node kube.Node) bool { return !slices.Contains(turn.Peers, node.Key()) }); i >= 0 {
			turn.Successor = others[i].Name
			return verified(backend.ByCluster, nil), turn
		}
		if size.N < wanted && turn.Stage == store.Removed {
			turn.Stage, turn.Peers = store.Replaced, nil
			return unknown(noSuccessorDue.with(turn.Label(), size.N)), turn
		}
	}
	if cause := failingSince(l.pool, l.op.SentAt); cause != "" {
		return failed(successorFailed.with(turn.Label(), cause)), turn
	}
	tally := nodeTally{l.pool, wanted, stillDown(l.pool, turn.Peers, 0)}
	return verdict{outcome: store.Running, reason: awaitingSuccessor.with(tally), overdue: successorLate.with(turn.Label(), nodeShortfall(tally))}, turn
}

// assessRehoused is Succeeded once no pod has been left waiting by the turn, and no new machine is joining.
func (l look) assessRehoused(turn store.Replacement) (verdict, store.Replacement) {
	if !l.pool.PendingPods().Known {
		return running(successorUnseen.with(clusterUnheard{l.pool.Unasked})), turn
	}
	waiting := slices.DeleteFunc(slices.Clone(l.pending), func(pod kube.PendingPod) bool { return slices.Contains(turn.Waiting, pod.Name) })
	joining := slices.DeleteFunc(slices.Concat(l.pool.Inside.Joining, l.pool.Inside.Down), func(key string) bool { return slices.Contains(turn.Peers, key) })
	if len(waiting)+len(joining) == 0 {
		if i := slices.IndexFunc(l.readyNodes, func(node kube.Node) bool { return !slices.Contains(turn.Peers, node.Key()) }); i >= 0 {
			turn.Successor = l.readyNodes[i].Name
		}
		return verified(backend.ByCluster, nil), turn
	}
	if cause := failingSince(l.pool, l.op.SentAt); cause != "" {
		return failed(successorFailed.with(turn.Label(), cause)), turn
	}
	return running(awaitingHomes.with(backend.Counted(len(waiting), "pod"), backend.Counted(len(joining), "machine"))), turn
}
