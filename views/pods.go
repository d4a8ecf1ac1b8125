package views

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/kube"
	"pooldeck/internal/term"
	"pooldeck/keymap"
)

// PodList is the dialog of the pods that wait for a pool, under the scheduler's reasons.
type PodList struct {
	frame
	world   *World
	subject Subject
	mends   bool

	pods []kube.PendingPod
	read bool
	err  error
}

// NewPodList shows the pods of the subject's finding until [PodList.Set]. With mends, it offers the finding's fix.
func NewPodList(w *World, subject Subject, mends bool) *PodList {
	l := &PodList{world: w, subject: subject, mends: mends && subject.Finding != nil && w.allows(subject.Pool, subject.Finding.Fix)}
	if finding := subject.Finding; finding != nil {
		for _, name := range finding.Pods {
			l.pods = append(l.pods, kube.PendingPod{Name: name, Reason: finding.Message})
		}
	}
	return l
}

// Set gives the list the pods as they have just been read.
func (l *PodList) Set(report fleet.NodeReport) {
	switch l.read = true; {
	case report.KubeErr != nil:
		l.err = report.KubeErr
	case report.PodsErr != nil:
		l.err = report.PodsErr
	default:
		l.pods = slices.SortedStableFunc(slices.Values(report.Pending), func(a, b kube.PendingPod) int { return strings.Compare(a.Reason, b.Reason) })
	}
}

// Key implements [Dialog].
func (l *PodList) Key(key tea.KeyPressMsg) Intent {
	switch action := l.world.Keys.Pressed(key); {
	case l.world.closes(key), action == keymap.Pods:
		return Close{}
	case action == keymap.Fix && l.mends:
		return Mend{l.subject}
	case action == keymap.Copy:
		var text strings.Builder
		for _, pod := range l.pods {
			text.WriteString(pod.Name + ": " + pod.Reason + "\n")
		}
		return Copy{backend.Counted(len(l.pods), "pod"), text.String()}
	default:
		l.scroll.Move(action)
	}
	return nil
}

// View implements [Dialog].
func (l *PodList) View(width, height int) []term.Line {
	w := l.world
	width = dialogWidth(100, width)
	body, foot := pageFor(width), pageFor(width)
	for i, pod := range l.pods {
		if i == 0 || pod.Reason != l.pods[i-1].Reason {
			body.Gap()
			body.Text(warning.lead(), term.Warning, pod.Reason)
		}
		var waited term.Line
		if !pod.Since.IsZero() {
			waited = term.Muted.Line(span(w.Now.Sub(pod.Since)))
		}
		body.Lines = append(body.Lines, term.Spread(indent.With(term.Plain.Span(pod.Name)), waited, body.Width))
	}
	switch {
	case !l.read:
		foot.Hang(busy.lead(), term.Muted.Span("Reading each pod's own reason…"))
	case l.err != nil:
		foot.Text(unknown.lead(), term.Muted, "The pods could not be read again: "+l.err.Error())
	case len(l.pods) == 0:
		body.Add(term.Plain.Span("No pod waits for this pool any more."))
	}
	if finding := l.subject.Finding; finding != nil && len(l.pods) > 0 {
		foot.Text(next[1:], term.Plain, finding.Hint)
	}
	hints := []hint{{"↑↓", "scroll"}, w.hint(keymap.Copy, "copy"), {"esc", "close"}}
	if l.mends {
		hints = slices.Insert(hints, 0, w.hint(keymap.Fix, fixName(l.subject.Finding.Fix)))
	}
	title := heading{backend.Counted(len(l.pods), "pending pod") + " for", place(l.subject.Ref.Address)}
	return l.draw(content{edge: term.Accent, heading: title, body: body.Lines, foot: foot.Lines, hints: hints}, width, height)
}
