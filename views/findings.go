package views

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"

	"pooldeck/backend"
	"pooldeck/backend/kube"
	"pooldeck/keymap"
)

// findingChoice is the finding that the user has moved to. It follows the code, since findings come and go.
type findingChoice struct {
	pool  backend.Ref
	index int
	code  string
}

// in is the position of the chosen finding: the first, on any other pool.
func (c findingChoice) in(pool *backend.Pool) int {
	switch {
	case c.pool != pool.Ref:
		return 0
	case c.index < len(pool.Issues) && pool.Issues[c.index].Code == c.code:
		return c.index
	}
	return max(slices.IndexFunc(pool.Issues, func(issue backend.Issue) bool { return issue.Code == c.code }), 0)
}

func (c *findingChoice) next(pool *backend.Pool) {
	index := (c.in(pool) + 1) % len(pool.Issues)
	*c = findingChoice{pool.Ref, index, pool.Issues[index].Code}
}

func hasFix(issue backend.Issue) bool   { return issue.Fix != "" && issue.Hint != "" }
func hasNodes(issue backend.Issue) bool { return len(issue.Nodes) > 0 }
func hasPods(issue backend.Issue) bool  { return len(issue.Pods) > 0 }

// firstFrom is the first finding, from a position on, that has something; or nil.
func firstFrom(issues []backend.Issue, from int, has func(backend.Issue) bool) *backend.Issue {
	if i := slices.IndexFunc(issues[from:], has); i >= 0 {
		return &issues[from+i]
	}
	return nil
}

// PodsFinding is the finding about a pool's pending pods, or nil.
func PodsFinding(pool *backend.Pool) *backend.Issue { return firstFrom(pool.Issues, 0, hasPods) }

// HasWaitingPods reports whether any pending pod is known that the pool would take.
func HasWaitingPods(pool *backend.Pool) bool {
	return pool.Inside != nil && pool.Inside.Pending.N+pool.Inside.Shared > 0 || PodsFinding(pool) != nil
}

func isNamed(node kube.Node, name string) bool {
	return name != "" && (node.Name == name || node.ID == name)
}

// findingOn is the first finding that proposes something for a node, or nil.
func findingOn(pool *backend.Pool, node kube.Node) *backend.Issue {
	return firstFrom(pool.Issues, 0, func(issue backend.Issue) bool {
		return issue.Fix.OnNodes() && slices.ContainsFunc(issue.Nodes, func(name string) bool { return isNamed(node, name) })
	})
}

func severity(issue backend.Issue) state {
	if issue.Severity == backend.HealthFailing {
		return failing
	}
	return warning
}

func fixName(action backend.Action) string {
	if action == backend.Tune {
		return string(keymap.Settings)
	}
	return string(action)
}

// drawFindings shows each key beside the finding that it acts on. Those before
// the chosen one fold to a line, which brings it into a small pane.
func (e *Env) drawFindings(page *Page, issues []backend.Issue, chosen int) {
	fix, nodes := firstFrom(issues, chosen, hasFix), firstFrom(issues, chosen, hasNodes)
	for i := range issues {
		issue := &issues[i]
		if i < chosen {
			page.Line(e.lead(severity(*issue)).With(e.Muted.Text(issue.Why())).Clip(page.Width))
			continue
		}
		var keys []key.Binding
		if issue == fix {
			keys = append(keys, e.hint(keymap.Fix, fixName(issue.Fix)))
		}
		if issue == nodes {
			keys = append(keys, e.hint(keymap.Nodes, "nodes"))
		}
		if hasPods(*issue) {
			keys = append(keys, e.hint(keymap.Pods, "pods"))
		}
		if i == chosen && len(issues) > 1 {
			keys = append(keys, e.hint(keymap.Finding, "next finding"))
		}
		e.drawIssue(page, *issue, keys)
	}
}

func (e *Env) drawIssue(page *Page, issue backend.Issue, keys []key.Binding) {
	cause := e.Plain.Bold().Text(issue.Headline())
	if !issue.Since.IsZero() {
		cause = cause.With(e.Muted.Text(" (" + issue.Dated(e.ago) + ")"))
	}
	page.Hang(e.lead(severity(issue)), cause)
	if issue.Hint != "" {
		page.Hang(e.next(), e.Plain.Text(issue.Hint))
	}
	for _, hint := range keys {
		page.Append(e.next().Width(), e.Hints(0, nil, hint))
	}
	words := issue.Code
	if issue.Cause != "" && issue.Message != "" {
		words = strings.TrimPrefix(words+": "+issue.Message, ": ")
	}
	if words != issue.Headline() {
		page.Text(indent, e.Muted, words)
	}
	page.Gap()
}
