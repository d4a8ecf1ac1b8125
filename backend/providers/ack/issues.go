package ack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/streak"
	"pooldeck/backend/internal/wire"
)

// A launch that starts this long after a failed one is not a retry of it.
const retryWindow = 15 * time.Minute

func statusIssues(status *poolStatus) []backend.Issue {
	var issues []backend.Issue
	if known, ok := poolStateAdvice[status.State]; ok {
		issues = append(issues, known.issue(status.State, "the pool's state is "+status.State))
	}
	if offline := backend.CountOf(status.Offline).N; offline > 0 {
		issue := offlineNodeAdvice.issue("NodesOffline", "ACK counts "+backend.Counted(offline, "offline node"))
		issue.Brief, issue.LessSpecific = backend.Counted(offline, "node")+" offline", true
		issues = append(issues, issue)
	}
	for _, condition := range status.Conditions {
		if !conditionIsBad(condition.Type, string(condition.Status), condition.Reason) {
			continue
		}
		known := adviceFor(condition.Reason+" "+condition.Message, conditionAdvice)
		issue := known.issue(cmp.Or(condition.Reason, condition.Type), cmp.Or(condition.Message, condition.Type+" is "+string(condition.Status)))
		// A condition can outlive its cause, so it never fails a pool or a write by itself.
		issue.Severity, issue.Since = backend.HealthWarning, condition.Since.Time
		issues = append(issues, issue)
	}
	return issues
}

// conditionIsBad goes by the words, since ACK does not list its conditions.
func conditionIsBad(kind, status, reason string) bool {
	has := func(text string, words ...string) bool { return wire.Mentions(strings.ToLower(text), words...) }
	switch {
	case has(kind, "fail", "error", "degraded", "unhealthy", "unavailable", "notready"):
		return strings.EqualFold(status, "true")
	case has(kind, "ready", "healthy", "available"):
		return strings.EqualFold(status, "false")
	}
	return has(reason, "fail", "error")
}

// diagnose spends further calls on a pool whose counts show trouble.
func (p *provider) diagnose(ctx context.Context, pool *backend.Pool, r *poolReply) {
	if r.Group.ID != "" && shortOfNodes(pool) {
		activities, err := p.activities(ctx, pool.Region, r.Group.ID, 1)
		if err != nil {
			pool.Gaps = append(pool.Gaps, fmt.Sprintf("Why nodes are missing could not be read from ESS: %v.", err))
		}
		if failed := currentFailure(activities); failed != nil {
			issue := failed.issue(pool)
			run := p.streaks.Date(r.Group.ID, attemptsAmong(activities, 1), func() streak.History {
				all, _ := p.activities(ctx, pool.Region, r.Group.ID, streak.Pages) // without them the age is said to be a bound
				return attemptsAmong(all, streak.Pages)
			})
			issue.Since, issue.Latest, issue.OrEarlier = run.First, run.Last, run.OrEarlier
			pool.Issues = slices.Insert(pool.Issues, 0, issue)
		}
	}
	if pool.Sizes.AtZero() && pool.Total.N > 0 {
		pool.Hold = p.whatHolds(ctx, pool)
	}
	if count := backend.CountOf(r.Status.Failed).N; count > 0 {
		nodes, err := p.listNodes(ctx, pool.Ref, "failed")
		if err != nil {
			pool.Gaps = append(pool.Gaps, fmt.Sprintf("Why nodes failed could not be read: %v.", err))
		}
		pool.Issues = append(pool.Issues, failedNodesIssue(count, nodes, shortOfNodes(pool)))
	}
}

// whatHolds says why a pool that asks for no nodes still has some, if that can be told.
func (p *provider) whatHolds(ctx context.Context, pool *backend.Pool) string {
	if pool.State == backend.StateUpdating {
		return "ACK's drain, which waits for disruption budgets"
	}
	nodes, _ := p.listNodes(ctx, pool.Ref, "all") // without them the cause is unknown, and is said to be
	if count := countNodes(nodes, nodeReply.attached); count > 0 {
		return "having " + backend.Counted(count, "instance") + " attached by hand"
	}
	return ""
}

// shortOfNodes also holds while an autoscaled pool grows, because ACK does
// not say how many nodes the autoscaler has asked for.
func shortOfNodes(pool *backend.Pool) bool {
	if !pool.Machines.Known || pool.State == backend.StateDeleting {
		return false
	}
	if pool.Sizes.Mode == backend.Autoscaled {
		return pool.Machines.N < pool.Sizes.Min.N || pool.Status == "scaling" && pool.Machines.N < pool.Sizes.Max.N
	}
	return pool.Machines.N < pool.Wanted().N
}

// currentFailure is the last activity to have ended, if it failed and the
// group has not moved on to other work. The newest activity comes first.
func currentFailure(activities []activity) *activity {
	i := slices.IndexFunc(activities, func(a activity) bool { return a.StatusCode != "InProgress" })
	if i < 0 || !activities[i].failed() || activities[0].StartTime.Sub(activities[i].at()) > retryWindow {
		return nil
	}
	return &activities[i]
}

// attemptsAmong leaves out work under way and removals that went well, which end no streak.
func attemptsAmong(activities []activity, pages int) streak.History {
	history := streak.History{Whole: len(activities) < pages*activitiesPerPage}
	for _, a := range activities {
		if a.failed() || a.StatusCode == "Successful" && a.DestroyedCapacity+a.StoppedCapacity == 0 {
			history.Attempts = append(history.Attempts, streak.Attempt{At: a.at(), Failed: a.failed()})
		}
	}
	return history
}

// failedNodesIssue gives the error of the newest failed node, and the age of the oldest.
func failedNodesIssue(count int, nodes []nodeReply, short bool) backend.Issue {
	var newest nodeReply
	var first time.Time
	for _, node := range nodes {
		if created := node.Created.Time; !created.IsZero() && (first.IsZero() || created.Before(first)) {
			first = created
		}
		if node.Error != "" && !node.Created.Before(newest.Created.Time) {
			newest = node
		}
	}
	message := "ACK counts " + backend.Counted(count, "failed node")
	if newest.Error != "" {
		message += "; " + newest.ID + ": " + newest.Error
	}
	issue := adviceFor(newest.Error, failedNodeAdvice).issue("NodesFailed", message)
	issue.Since, issue.Latest = first, newest.Created.Time
	if !short {
		issue.Severity = backend.HealthWarning
	}
	return issue
}
