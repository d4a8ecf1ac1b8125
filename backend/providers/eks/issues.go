package eks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"pooldeck/backend"
	"pooldeck/backend/internal/eksrules"
	"pooldeck/backend/internal/mask"
)

// launchCodes are the health issues that say no more than that launches fail.
var launchCodes = []string{"AsgInstanceLaunchFailures", "InstanceLimitExceeded", "InsufficientFreeAddresses"}

func (g *group) issues() (issues []backend.Issue) {
	explained := false
	for _, reported := range orZero(g.Health).Issues {
		issue := issueFrom(eksrules.GroupHints, string(reported.Code), aws.ToString(reported.Message), reported.ResourceIds)
		if slices.Contains(launchCodes, issue.Code) {
			g.explainLaunches(&issue)
			explained = true
		}
		issues = append(issues, issue)
	}
	// Scaling activities tell of a failure up to ten minutes before EKS does.
	if g.failure != nil && !explained {
		issue := issueFrom(eksrules.GroupHints, "AsgInstanceLaunchFailures", g.failure.message, nil)
		issue.Code = "LaunchFailed"
		g.explainLaunches(&issue)
		issues = append(issues, issue)
	}
	if len(issues) == 0 && g.Status == types.NodegroupStatusDegraded {
		issues = append(issues, backend.Issue{
			Severity: backend.HealthWarning, Code: string(g.Status),
			Cause: "The cloud calls the group degraded, and gives no reason.", Hint: "Look through its events.",
		})
	}
	if g.pinned {
		issues = append(issues, backend.Issue{
			Severity: backend.HealthWarning, Code: "PinnedAtMax", Brief: "at max", Hint: "If pods are pending, raise max.", Fix: backend.Scale,
			Cause: fmt.Sprintf("The pool has been autoscaled to its maximum of %d nodes, and cannot grow further.", g.live.desired),
		})
	}
	for _, process := range []string{"Launch", "Terminate"} {
		if slices.Contains(orZero(g.live).paused, process) {
			issues = append(issues, backend.Issue{
				Severity: backend.HealthWarning, Code: process + "Suspended", StopsLaunches: process == "Launch",
				Cause: "The Auto Scaling group's " + process + " process is suspended, so its nodes do not follow its size.",
				Hint:  "Run `aws autoscaling resume-processes` on " + strings.Join(g.scalingNames(), ", ") + ".",
			})
		}
	}
	return issues
}

// explainLaunches puts the particular reason, and how many nodes it keeps away, in place of the general one.
func (g *group) explainLaunches(issue *backend.Issue) {
	if g.failure != nil {
		issue.Message = cmp.Or(g.failure.message, issue.Message)
		issue.Since, issue.Latest, issue.OrEarlier = g.failure.First, g.failure.Last, g.failure.OrEarlier
	}
	if g.live != nil && g.live.ready >= g.live.desired {
		issue.Severity, issue.Fix = backend.HealthWarning, ""
		issue.Cause = "Launches failed earlier. The group has the nodes it asks for, and stays degraded until a launch succeeds."
		issue.Hint = "Expect the next scale-up to fail unless the cause in the message has been mended."
		return
	}
	subject := "Nodes cannot launch"
	if g.live != nil {
		subject = fmt.Sprintf("%d of %d nodes cannot launch", g.live.desired-g.live.ready, g.live.desired)
		if g.live.ready+g.live.starting >= g.live.desired {
			// Auto Scaling often succeeds in a second zone, so a scale-up has not failed yet.
			subject, issue.Severity = "A launch failed, and another is under way", backend.HealthWarning
		}
	}
	if reason, known := eksrules.LaunchHint(issue.Message); known {
		issue.Cause, issue.Hint, issue.Fix = subject+": "+reason.Cause+".", reason.Next, reason.Fix
		issue.Brief = reason.Cause
	} else if issue.Code == "LaunchFailed" || issue.Code == "AsgInstanceLaunchFailures" {
		issue.Cause = subject + "."
	}
}

func clusterIssues(cluster *types.Cluster) (issues []backend.Issue) {
	for _, reported := range orZero(cluster.Health).Issues {
		issues = append(issues, issueFrom(eksrules.ClusterHints, string(reported.Code), aws.ToString(reported.Message), reported.ResourceIds))
	}
	return issues
}

func issueFrom(hints eksrules.Hints, code, message string, resources []string) backend.Issue {
	unnamed := slices.DeleteFunc(slices.Clone(resources), func(id string) bool { return strings.Contains(message, id) })
	if len(unnamed) > 0 {
		message = strings.TrimSpace(message + " (" + strings.Join(unnamed, ", ") + ")")
	}
	known := hints.For(code)
	return backend.Issue{Severity: backend.HealthFailing, Code: code, Message: mask.Text(message), Cause: known.Cause, Hint: known.Next, Fix: known.Fix}
}
