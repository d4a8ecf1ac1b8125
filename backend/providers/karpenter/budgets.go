package karpenter

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pooldeck/backend"
)

// budget bounds the nodes that Karpenter replaces at a time. It holds back no deletion.
type budget struct {
	Nodes    string   `json:"nodes"`
	Reasons  []string `json:"reasons"`
	Schedule string   `json:"schedule"`
	Duration string   `json:"duration"`
}

func (n *nodePool) budgets() []budget {
	if n.Spec.Disruption.Budgets == nil {
		return []budget{{Nodes: "10%"}}
	}
	return n.Spec.Disruption.Budgets
}

func (b budget) String() string {
	text := b.Nodes
	if len(b.Reasons) > 0 {
		text += " when " + strings.Join(b.Reasons, " or ")
	}
	if b.Schedule != "" {
		text += fmt.Sprintf(" for %s from %q UTC", b.Duration, b.Schedule)
	}
	return text
}

// allows rounds a percentage up.
func (b budget) allows(nodes int) int {
	number, isShare := strings.CutSuffix(b.Nodes, "%")
	n, _ := strconv.Atoi(number) // the schema lets in nothing else, and Karpenter too would take it for 0
	if isShare {
		return (nodes*n + 99) / 100
	}
	return n
}

// driftPace completes "they are replaced …".
func (n *nodePool) driftPace(nodes int) string {
	pace, atOnce, scheduled := "all at once, since no budget covers drift", nodes+1, []string{}
	for _, b := range n.budgets() {
		switch allowed := b.allows(nodes); {
		case len(b.Reasons) > 0 && !slices.Contains(b.Reasons, "Drifted"):
		case b.Schedule != "":
			scheduled = append(scheduled, b.String())
		case allowed == 0:
			return "only once its budget of " + b.String() + " is raised"
		case min(allowed, nodes) < atOnce:
			atOnce = min(allowed, nodes)
			pace = fmt.Sprintf("%s at a time, by its budget of %s", backend.Counted(atOnce, "node"), b)
		}
	}
	if len(scheduled) > 0 {
		pace += "; and at times by a budget of " + strings.Join(scheduled, ", or ")
	}
	return pace
}
