package views

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/kube"
	"pooldeck/keymap"
	"pooldeck/themes"
	"pooldeck/views/widgets"
)

// PodList is the dialog of the pods that wait for a pool, under the scheduler's reasons.
type PodList struct {
	frame
	subject   Subject
	offersFix bool

	pods []kube.PendingPod
	read bool
	err  error
}

// NewPodList shows the pods of the subject's finding until [NodesRead].
func NewPodList(subject Subject, sources SourceList, offersFix bool) *PodList {
	l := &PodList{subject: subject, offersFix: offersFix && subject.Finding != nil && sources.allows(subject.Pool, subject.Finding.Fix)}
	if finding := subject.Finding; finding != nil {
		for _, name := range finding.Pods {
			l.pods = append(l.pods, kube.PendingPod{Name: name, Reason: finding.Message})
		}
	}
	return l
}

// Update implements [Dialog].
func (l *PodList) Update(msg tea.Msg) tea.Cmd {
	defer l.layOut()
	l.update(msg)
	switch msg := msg.(type) {
	case NodesRead:
		l.setPods(msg.Report)
	case Key:
		return ask(l.press(msg))
	}
	return nil
}

func (l *PodList) setPods(report fleet.NodeReport) {
	l.read = true
	switch {
	case report.KubeErr != nil:
		l.err = report.KubeErr
	case report.PodsErr != nil:
		l.err = report.PodsErr
	default:
		l.pods = slices.SortedStableFunc(slices.Values(report.Pending), func(a, b kube.PendingPod) int { return strings.Compare(a.Reason, b.Reason) })
	}
}

func (l *PodList) press(press Key) tea.Msg {
	switch action := press.Action; {
	case press.closes(), action == keymap.Pods:
		return Close{}
	case action == keymap.Fix && l.offersFix:
		return Fix{l.subject}
	case action == keymap.Copy:
		var text strings.Builder
		for _, pod := range l.pods {
			text.WriteString(pod.Name + ": " + pod.Reason + "\n")
		}
		return Copy{backend.Counted(len(l.pods), "pod"), text.String()}
	default:
		l.pager.Move(action)
	}
	return nil
}

func (l *PodList) layOut() {
	width := l.fitted(100)
	body, foot := pageFor(width), pageFor(width)
	for i, pod := range l.pods {
		if i == 0 || pod.Reason != l.pods[i-1].Reason {
			body.Gap()
			body.Text(l.lead(warning), l.Warning, pod.Reason)
		}
		var waited Text
		if !pod.Since.IsZero() {
			waited = l.Muted.Text(roughly(l.Now.Sub(pod.Since)))
		}
		body.Line(widgets.Spread(indent.With(l.Plain.Text(pod.Name)), waited, body.Width))
	}
	switch {
	case !l.read:
		l.drawWait(foot, "Reading each pod's own reason…")
	case l.err != nil:
		foot.Text(l.lead(unknown), l.Muted, "The pods could not be read again: "+l.err.Error())
	case len(l.pods) == 0:
		body.Add(l.Plain.Text("No pod is pending for this pool any more."))
	}
	if finding := l.subject.Finding; finding != nil && len(l.pods) > 0 {
		foot.Text(l.Accent.Text("Next: "), l.Plain, finding.Hint)
	}
	hints := []key.Binding{saying(keymap.Arrows, "scroll"), l.hint(keymap.Copy, "copy"), saying(keymap.Cancel, "close")}
	if l.offersFix {
		hints = slices.Insert(hints, 0, l.hint(keymap.Fix, fixName(l.subject.Finding.Fix)))
	}
	title := headingAt(backend.Counted(len(l.pods), "pending pod")+" for", l.subject.Ref.Address)
	l.show(content{width: width, edge: themes.Accent, heading: title, body: body.Lines, foot: foot.Lines, hints: hints, waiting: !l.read})
}
