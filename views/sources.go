package views

import (
	"cmp"
	"slices"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/fleet"
	"pooldeck/internal/term"
	"pooldeck/keymap"
)

// Sources is the screen of the configured logins.
type Sources struct {
	browser[string, fleet.SourceStatus]
}

// NewSources makes the screen, with the sources that fail first.
func NewSources(w *World) *Sources {
	type row = fleet.SourceStatus
	sum := func(count func(fleet.RegionStatus) int) func(row) backend.Count {
		return func(source row) (total backend.Count) {
			for _, region := range source.Regions {
				if !region.Read.IsZero() || count(region) > 0 {
					total = backend.Known(total.N + count(region))
				}
			}
			return total
		}
	}
	return &Sources{browser[string, row]{
		world: w, noun: "source", lacks: filter.NotOfSources, empty: w.drawNoRows,
		table: term.Table[string, row]{
			Key: func(s row) string { return s.Name }, SortBy: 2,
			Columns: []term.Column[row]{
				{Title: "SOURCE", Text: func(s row) string { return s.Name }, Style: term.Plain.Bold(), Least: 12, Most: 24},
				{Title: "TYPE", Text: func(s row) string { return s.Type }, Drop: 1},
				{
					Title: "STATUS", Most: 15, Cell: func(s row, _ int) term.Line { return sourceState(s).line() },
					Rank: func(s row) int { return -min(len(failedRegions(s)), 1) },
				},
				{Title: "GUARD", Text: guard, Style: term.Warning, Drop: 2},
				countColumn("CLUSTERS", 4, sum(func(region fleet.RegionStatus) int { return region.Clusters })),
				countColumn("POOLS", 3, sum(func(region fleet.RegionStatus) int { return region.Pools })),
				{Title: "NOTE", Text: obstacleNote, Style: term.Muted, Drop: 2},
				{Title: "LOGIN", Text: func(s row) string { return s.Login }, Style: term.Muted, Least: 12, Most: 40, Drop: 5, Fills: true},
			},
		},
		panes:   []pane[row]{{"Source", w.drawSource}},
		heading: func(s row) (term.Line, term.Line) { return term.Plain.Bold().Line(s.Name), w.badges(s.Name) },
		matches: func(match filter.Filter, s row) bool {
			return match.Match(&backend.Pool{Ref: backend.Ref{Address: backend.Address{Source: s.Name, Pool: s.Name}}, Provider: s.Type}, s.Login)
		},
		troubled: fails,
	}}
}

func guard(source fleet.SourceStatus) string {
	switch {
	case source.ReadOnly:
		return "read-only"
	case source.Protected:
		return "protected"
	}
	return ""
}

func failedRegions(source fleet.SourceStatus) []fleet.RegionStatus {
	return slices.DeleteFunc(slices.Clone(source.Regions), func(region fleet.RegionStatus) bool { return region.Failure == nil })
}

// fails reports whether any of a source's regions cannot be listed.
func fails(source fleet.SourceStatus) bool { return len(failedRegions(source)) > 0 }

func regionState(region fleet.RegionStatus) state {
	switch {
	case region.Failure != nil && region.Failure.Kind == backend.KindLogin:
		return failing.saying("login needed")
	case region.Failure != nil:
		return failing.saying(string(region.Failure.Kind))
	case region.Loading:
		return busy.saying("reading")
	}
	return healthy
}

func sourceState(source fleet.SourceStatus) state {
	switch failed := failedRegions(source); {
	case len(failed) > 0 && len(failed) == len(source.Regions):
		return regionState(failed[0])
	case len(failed) > 0:
		return warning.saying("incomplete")
	case isLoading(source):
		return busy.saying("reading")
	}
	return healthy
}

func (w *World) drawSource(page *term.Page, source fleet.SourceStatus, _ int) {
	var said []string
	for _, region := range failedRegions(source) {
		failure := region.Failure
		if slices.Contains(said, failure.Error()) {
			continue
		}
		said = append(said, failure.Error())
		page.Text(failing.lead(), term.Plain.Bold(), failure.Message)
		if failure.Challenge == nil {
			page.Text(next, term.Plain, failure.Remedy)
		}
		w.drawLogin(page, failure, LoginCommand(source, nil))
		page.Text(indent, term.Muted, strings.TrimSpace(failure.Code+" "+failure.RequestID))
		page.Gap()
	}
	w.drawObstacles(page, source)
	for _, region := range source.Regions {
		read := "never read in full"
		if !region.Read.IsZero() {
			read = backend.Counted(region.Clusters, "cluster") + ", " + backend.Counted(region.Pools, "pool") + ", read " + w.ago(region.Read)
		}
		page.Hang(term.Plain.Line(cmp.Or(region.Name, "all regions")).Fit(17).With(regionState(region).line().Fit(16)...), term.Muted.Span(read))
	}
	var facts backend.Section
	facts.Add("Login", source.Login)
	facts.Add("Config", w.ConfigPath)
	page.Gap()
	drawFields(page, facts.Fields, nil)
}

// sourceNews is the line under every table that says what it may be missing.
func (w *World) sourceNews() term.Line {
	var troubled []fleet.SourceStatus
	var loading []string
	for _, source := range w.Fleet.Sources {
		if fails(source) {
			troubled = append(troubled, source)
		} else if isLoading(source) {
			loading = append(loading, source.Name)
		}
	}
	var parts []term.Line
	if len(troubled) > 0 {
		source, mend := troubled[0], w.hint(keymap.Sources, "why")
		region, name := failedRegions(source)[0], source.Name
		if len(failedRegions(source)) < len(source.Regions) {
			name += "/" + region.Name
		}
		text := name + ": " + regionState(region).word
		if !region.Read.IsZero() {
			text += ", " + span(w.Now.Sub(region.Read)) + " stale"
		}
		if len(troubled) > 1 {
			text += ", and " + backend.Counted(len(troubled)-1, "more source")
		}
		if len(region.Failure.Command) > 0 || region.Failure.Challenge != nil {
			mend = w.hint(keymap.Login, "log in")
		}
		parts = append(parts, failing.saying(text).line().With(term.Space(2)).With(mend.line()...))
	}
	if len(loading) > 0 {
		parts = append(parts, busy.saying("reading "+strings.Join(loading, ", ")).line())
	}
	return term.Join(dot, parts...)
}

// Reload implements [Screen].
func (s *Sources) Reload() { s.setRows(s.world.Fleet.Sources) }

// Subject implements [Screen].
func (s *Sources) Subject() Subject {
	source, _ := s.table.Current()
	subject := Subject{Ref: backend.Ref{Address: backend.Address{Source: source.Name}}, Text: source.Name, TextIs: "how the source is doing"}
	for _, region := range failedRegions(source) {
		subject.Text += "\n" + strings.TrimPrefix(region.Name+": ", ": ") + region.Failure.Error()
	}
	for _, obstacle := range source.Obstacles {
		subject.Text += "\n" + obstacle.String()
	}
	return subject
}

// Footer implements [Screen].
func (s *Sources) Footer(width int) term.Line {
	w := s.world
	hints := []hint{w.hint(keymap.Open, "pools"), w.hint(keymap.Refresh, "refresh"), w.hint(keymap.Copy, "copy")}
	if source, ok := s.table.Current(); ok && (LoginCommand(source, nil) != nil || ChallengeOf(source) != nil) {
		hints = slices.Insert(hints, 0, w.hint(keymap.Login, "log in"))
	}
	return s.footer(width, hints...)
}
