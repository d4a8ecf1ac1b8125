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
		issues = append(issues, g.launchIssue())
	}
	if len(issues) == 0 && g.Status == types.NodegroupStatusDegraded {
		issues = append(issues, backend.Issue{
			Severity: backend.HealthWarning, Code: string(g.Status),
			Cause: "The cloud calls the group degraded, and gives no reason.", Hint: "Look through its events.",
		})
	}
	return append(issues, g.scalingIssues()...)
}

func (s *scaled) launchIssue() backend.Issue {
	issue := issueFrom(eksrules.GroupHints, "AsgInstanceLaunchFailures", s.failure.message, nil)
	issue.Code = "LaunchFailed"
	s.explainLaunches(&issue)
	return issue
}

// scalingIssues are what keeps a group from moving, besides failed launches.
func (s *scaled) scalingIssues() (issues []backend.Issue) {
	if s.pinned {
		issues = append(issues, backend.Issue{
			Severity: backend.HealthWarning, Code: "PinnedAtMax", Brief: "at max", Hint: "If pods are pending, raise max.", Fix: backend.Scale,
			Cause: fmt.Sprintf("The pool has been autoscaled to its maximum of %s, and cannot grow further.", backend.Counted(s.live.desired, s.live.noun())),
		})
	}
	for _, process := range []string{"Launch", "Terminate"} {
		if slices.Contains(orZero(s.live).paused, process) {
			issues = append(issues, backend.Issue{
				Severity: backend.HealthWarning, Code: process + "Suspended", StopsLaunches: process == "Launch",
				Cause: "The Auto Scaling group's " + process + " process is suspended, so its nodes do not follow its size.",
				Hint:  "Run `aws autoscaling resume-processes` on " + strings.Join(s.live.names, ", ") + ".",
			})
		}
	}
	return issues
}

// explainLaunches puts the particular reason, and how many nodes it keeps away, in place of the general one.
func (s *scaled) explainLaunches(issue *backend.Issue) {
	issue.Shortages = eksrules.Shortages(issue.Code + ": " + issue.Message)
	if s.failure != nil {
		issue.Shortages = s.failure.shortages
		issue.Message = cmp.Or(s.failure.message, issue.Message)
		issue.Since, issue.Latest, issue.OrEarlier = s.failure.First, s.failure.Last, s.failure.OrEarlier
	}
	if s.live != nil && s.live.ready.units >= s.live.desired {
		issue.Severity, issue.Fix = backend.HealthWarning, ""
		issue.Cause = "Launches failed earlier. The group has the nodes it asks for, and stays degraded until a launch succeeds."
		issue.Hint = "Expect the next scale-up to fail unless the cause in the message has been fixed."
		return
	}
	subject := "Nodes cannot launch"
	if s.live != nil && !s.live.unweighed {
		subject = fmt.Sprintf("%d of %d %ss cannot launch", s.live.desired-s.live.ready.units, s.live.desired, s.live.noun())
		if s.live.ready.units+s.live.starting.units >= s.live.desired {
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
