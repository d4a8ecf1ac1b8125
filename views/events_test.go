package views

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/keymap"
)

// timeline has a row from each witness, a launch that failed three times, and a gap.
func (f *fixture) timeline() TimelineRead {
	tail, running := f.tail, f.journal.operations[0]
	entry := func(from fleet.Witness, pool *backend.Pool, age time.Duration, origin, status, summary, detail, by string) fleet.Entry {
		event := backend.Event{At: now.Add(-age), Origin: origin + tail, Status: status + tail, Summary: summary + tail, Detail: detail + tail, By: by + tail}
		event.Failed = status == "Failed" || status == "NotReady"
		return fleet.Entry{Event: event, From: from, Pool: pool}
	}
	entries := []fleet.Entry{
		entry(fleet.FromJournal, f.web, 0, "pooldeck", "running", "scale: desired 5 → 6", "sale", "ann as role/admin"),
		entry(fleet.FromCloud, f.gpu, 10*time.Minute, "Scaling", "Failed", "Launching i-0000003", "No capacity.", "role/autoscaler"),
		entry(fleet.FromCloud, f.gpu, 20*time.Minute, "Scaling", "Failed", "Launching i-0000002", "No capacity.", "role/autoscaler"),
		entry(fleet.FromNode, f.web, 2*time.Hour, "Kubernetes", "NotReady", "node ip-10-0-2 became NotReady", "Kubelet stopped.", ""),
		entry(fleet.FromCloud, f.gpu, 4*time.Hour, "Scaling", "Failed", "Launching i-0000001", "No capacity.", "role/autoscaler"),
		entry(fleet.FromRecord, f.batch, 11*time.Hour, "suspend record", "suspended", "suspend: was 6", "for the weekend", "bo"),
	}
	entries[0].Operation = running
	gap := fleet.Gap{What: "the cloud's events", Place: f.web.Address, Err: backend.Errorf(backend.KindDenied, "%v", f.failure())}
	return TimelineRead{
		TimelineNeed: TimelineNeed{Span: fleet.DefaultSpan}, Timeline: fleet.Timeline{Entries: entries, Gaps: fleet.Gaps{gap}},
		At: now, Listed: ListedIn(f.snapshot),
	}
}

func (f *fixture) events(messages ...tea.Msg) *Events {
	return f.screen(NewEvents(f.setup()), messages...).(*Events)
}

func TestEventsAreFoundByWhoAndWhat(t *testing.T) {
	f := newFixture(newEnv(80, 24, colorprofile.ASCII), "")
	for typed, want := range map[string]string{
		"autoscaler": "gpu", "i-0000001": "gpu", "weekend": "batch", "name:web notready": "web", "!name:gpu !ann": "web batch", "role=gpu": "gpu",
	} {
		screen := f.events(f.timeline(), keymap.Filter, typed+"\r")
		if got := strings.Join(backend.Map(screen.table.Kept(), func(row *eventRow) string { return row.Pool.Pool }), " "); got != want || screen.Typing() {
			t.Errorf("%q keeps %q, want %q", typed, got, want)
		}
	}
}

func TestEventsAreReadAgainOnlyWhenTheLastReadCannotServe(t *testing.T) {
	f := newFixture(newEnv(80, 24, colorprofile.ASCII), "")
	whole, fuller := f.timeline(), *f.snapshot
	whole.Gaps, fuller.Sources = nil, f.snapshot.Sources[:1]
	written := *f.journal.operations[0]
	written.Ended = now.Add(time.Second)
	later, soon := now.Add(timelineFreshFor), now.Add(timelineRest)
	for name, want := range map[string]struct {
		after []tea.Msg
		due   time.Time
		pools string
	}{
		"at first":                  {},
		"once read":                 {after: []tea.Msg{whole}, due: later},
		"shortened and widened":     {after: []tea.Msg{whole, keymap.Shorten, keymap.Widen}, due: later},
		"widened":                   {after: []tea.Msg{whole, keymap.Widen}},
		"asked to":                  {after: []tea.Msg{whole, keymap.Refresh}},
		"filtered":                  {after: []tea.Msg{whole, keymap.Filter, "name:gpu\r"}, due: later},
		"typing a filter over gaps": {after: []tea.Msg{f.timeline(), keymap.Filter, "name:gpu"}, due: later},
		"filtered over gaps":        {after: []tea.Msg{f.timeline(), keymap.Filter, "name:gpu failed\r"}, pools: "name:gpu"},
		"after a login":             {after: []tea.Msg{whole, FleetChanged{&fuller}}, due: soon},
		"after a write":             {after: []tea.Msg{whole, JournalChanged{NewJournal(append(f.journal.operations[1:], &written), nil)}}, due: soon},
	} {
		if need := f.events(want.after...).Needs().Timeline; !need.Due.Equal(want.due) || need.Pools.String() != want.pools {
			t.Errorf("%s it needs %q at %v, want %q at %v", name, need.Pools, need.Due, want.pools, want.due)
		}
	}
}

func TestAShorterWindowCountsOnlyItsOwnRepeats(t *testing.T) {
	f := newFixture(newEnv(80, 24, colorprofile.ASCII), "")
	counts := backend.Map(f.events(f.timeline(), keymap.Shorten).table.Kept(), func(row *eventRow) int { return len(row.repeats) })
	if !slices.Equal(counts, []int{1, 2, 1}) {
		t.Error(counts)
	}
}

func TestTheTabsAreWholeAt80Columns(t *testing.T) {
	f := newFixture(newEnv(80, 24, colorprofile.ASCII), "")
	header := Header{Env: f.env, Journal: f.journal, Spend: NewSpend(f.snapshot), Demo: true}
	line := header.View().String()
	if !strings.Contains(line, "5 Events") || !strings.Contains(line, "◐ 1 ✖ 1") || header.TabAt(strings.Index(line, "Events")) != keymap.Timeline {
		t.Error(line)
	}
}

func TestEventsCountWhatWentWrongAmongTheRowsShown(t *testing.T) {
	f := newFixture(newEnv(80, 24, colorprofile.ASCII), "")
	frame := f.events(f.timeline(), keymap.Filter, "notready\r").View()
	if text := fmt.Sprint(frame); !strings.Contains(text, "1 went wrong") || strings.Contains(text, "NotReady · NotReady") {
		t.Errorf("the frame is\n%s", text)
	}
}
