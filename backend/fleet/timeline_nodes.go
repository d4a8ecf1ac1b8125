package fleet

import (
	"cmp"
	"context"
	"strings"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/kube"
)

const statusCordoned = "cordoned"

var errAwaited = backend.Errorf(backend.KindUnreachable, "the cluster has not answered yet")

// nodeChanges goes by the clusters' answers to the listing. Only a pool that was named may have had none.
func (e *enquiry) nodeChanges(ctx context.Context) (changes Timeline) {
	for _, s := range e.listed {
		pool, inventory, failure := e.inventoryOf(ctx, s)
		if inventory == nil {
			changes.Gaps.add(Gap{What: "the nodes", Place: s.views[0].ClusterRef().Address, Err: failure, Minor: true})
			continue
		}
		s.nodes = inventory.Nodes(*pool, pool.Members)
		for _, node := range s.nodes {
			for _, event := range changesOf(node) {
				changes.Entries = append(changes.Entries, Entry{Event: event, From: FromNode, Pool: s.viewOf(pool.Ref), Node: node.Name, subject: s})
				s.stirred = latest(s.stirred, event.At)
			}
		}
	}
	return changes
}

// inventoryOf finds a view of the pool that a cluster speaks for. Without one, the failure is nil if there are no nodes to read.
func (e *enquiry) inventoryOf(ctx context.Context, s *subject) (_ *backend.Pool, _ *kube.Inventory, failure *backend.Error) {
	for _, pool := range s.views {
		source, err := e.fleet.source(pool.Source)
		if err != nil || pool.Stale || !pool.HasNodes() {
			continue
		}
		if e.only != nil {
			e.fleet.askCluster(ctx, source, pool.Ref, time.Now().Add(-failureLasts))
		}
		e.fleet.mu.Lock()
		answer := e.fleet.answerOf(source, pool.Ref)
		e.fleet.mu.Unlock()
		if inventory := answer.inventoryFor(pool); inventory != nil {
			return pool, inventory, nil
		}
		if answer.inventory != nil {
			answer.failure = ErrUnmatched
		}
		failure = cmp.Or(failure, pool.Unasked, answer.failure, errAwaited)
	}
	return nil, nil, failure
}

// changesOf reads a node's timestamps, which keep only the latest change of each kind.
func changesOf(node kube.Node) (events []backend.Event) {
	live := node.Live
	if live == nil {
		return nil
	}
	add := func(at time.Time, status, what, detail string, failed bool) {
		if !at.IsZero() {
			events = append(events, backend.Event{
				At: at.UTC(), Origin: "Kubernetes", Status: status, Summary: "node " + backend.ShortName(node.Name) + " " + what, Detail: detail, Failed: failed,
			})
		}
	}
	switch afterJoining := live.Since.Sub(live.Registered) > joinGrace; {
	case live.Ready && afterJoining:
		add(live.Since, "Ready", "is Ready again", "", false)
	case live.Ready:
	case live.Silent, afterJoining:
		add(live.Since, "NotReady", "became NotReady", live.Reason, true)
	case time.Since(live.Registered) > joinGrace:
		add(live.Since, "NotReady", "stayed NotReady", live.Reason, true)
	}
	add(live.PressureSince, "pressure", "reports "+strings.Join(live.Pressure, ", "), "", true)
	add(live.CordonedSince, statusCordoned, "was cordoned", "", false)
	add(live.Registered, "joined", "joined", strings.TrimSpace(node.Type+" "+node.Zone), false)
	return events
}
