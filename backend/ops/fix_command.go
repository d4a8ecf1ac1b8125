package ops

import (
	"slices"

	"pooldeck/backend"
)

// FixCommand is the command line of an issue's fix, with capitals for what only its user can choose. It is "" where there is none.
func FixCommand(pool *backend.Pool, issue backend.Issue) string {
	if pool == nil || issue.Fix == "" || pool.Rules.WhyNot(issue.Fix) != "" {
		return ""
	}
	var rest []string
	switch sizes := pool.Sizes; {
	case issue.Fix == backend.Clone:
		rest = []string{"NAME", "--instance-types", "TYPES"}
	case issue.Fix == backend.Tune:
		rest = []string{"KEY=VALUE"}
	case issue.Fix == backend.Replace, issue.Fix.OnNodes():
		if rest = issue.Nodes; len(rest) == 0 {
			rest = []string{"NODE"}
		}
	case issue.Fix != backend.Scale:
	case sizes.Max.Known && (!sizes.HasDesired() || sizes.Desired.N >= sizes.Max.N):
		rest = []string{"--max", "N"}
	case sizes.HasDesired():
		rest = []string{"--desired", "N"}
	default:
		rest = []string{"--limit", "RESOURCE=QUANTITY"}
	}
	return commandLine(slices.Concat([]string{string(issue.Fix)}, addressWords(pool.Ref), rest)...)
}

// EventsCommand is the command line that lists a pool's events.
func EventsCommand(pool *backend.Pool) string { return commandLine("events", pool.String()) }
