package eks

import (
	"regexp"
	"strings"
	"time"
)

// The cause of a scaling activity is a few sentences, each of which begins with its time.
var (
	causeSentence = regexp.MustCompile(`(?:^|\s)At (\d{4}-\d\d-\d\dT[\d:.]+Z),? `)
	// A difference between desired and actual capacity also "shrinks" it, but only follows a change.
	sizeChange = regexp.MustCompile(`(?:changing the desired|a user request, (?:shrinking|increasing) the) capacity from (\d+) to (\d+)`)
)

// autoscalerOrUser is all that AWS tells of the two calls that Cluster Autoscaler makes.
const autoscalerOrUser = "an autoscaler or a user"

// actors say who or what a sentence names, the most exact first. AWS never names a user there.
var actors = []struct {
	pattern *regexp.Regexp
	name    string
}{
	{regexp.MustCompile(`triggered policy (.+?) changing the desired`), "scaling policy $1"},
	{regexp.MustCompile(`triggered policy|predictive scaling`), "a scaling policy"},
	{regexp.MustCompile(`^the scheduled action (.+?) executed`), "scheduled action $1"},
	{regexp.MustCompile(`^a scheduled action`), "a scheduled action"},
	{regexp.MustCompile(`^a user request explicitly set group desired capacity|taken out of service in response to a user request, shrinking`), autoscalerOrUser},
	{regexp.MustCompile(`(?:^|in response to )a user request`), "a user request"},
	{regexp.MustCompile(`in response to [^.]*(?:(?:health|status)[ -]check|unhealthy instance)`), "a health check"},
	{regexp.MustCompile(`in response to [^.]*Spot Instance interruption`), "a spot interruption"},
	{regexp.MustCompile(`in response to [^.]*rebalance recommendation`), "a spot rebalance"},
	{regexp.MustCompile(`in response to [^.]*instance refresh`), "an instance refresh"},
	{regexp.MustCompile(`maximum instance lifetime`), "the maximum instance lifetime"},
	{regexp.MustCompile(`aid in balancing the group's zones`), "zone rebalancing"},
}

// causeStep is one sentence of a cause.
type causeStep struct {
	at   time.Time
	text string
	// by is empty unless it says, and from and to unless it moved the desired capacity.
	by, from, to string
}

// stepsOf takes a cause apart, oldest first.
func stepsOf(cause string) (steps []causeStep) {
	texts := causeSentence.Split(cause, -1)
	for i, start := range causeSentence.FindAllStringSubmatch(cause, -1) {
		step := causeStep{text: strings.TrimSpace(texts[i+1])}
		step.at, _ = time.Parse(time.RFC3339, start[1])
		if sizes := sizeChange.FindStringSubmatch(step.text); sizes != nil && sizes[1] != sizes[2] && !step.at.IsZero() {
			step.from, step.to = sizes[1], sizes[2]
		}
		for _, actor := range actors {
			if match := actor.pattern.FindStringSubmatchIndex(step.text); match != nil {
				step.by = string(actor.pattern.ExpandString(nil, actor.name, step.text, match))
				break
			}
		}
		// A scheduled action gives its name only after it has acted.
		if last := len(steps) - 1; last >= 0 && steps[last].by == "a scheduled action" && strings.HasPrefix(step.by, "scheduled action ") {
			steps[last].by = step.by
		}
		steps = append(steps, step)
	}
	return steps
}
