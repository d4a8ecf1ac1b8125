package views

import (
	"slices"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/internal/term"
	"pooldeck/keymap"
)

const clusterDetailsTab = 1

// Clusters is the screen of every cluster.
type Clusters struct {
	browser[backend.Ref, *clusterRow]
	details *clusterDetails
}

type clusterRow struct {
	*backend.Cluster
	pools  []*backend.Pool
	counts tally
}

func (c *clusterRow) add(pool *backend.Pool) {
	c.pools = append(c.pools, pool)
	c.counts.add(pool.Health, pool.State)
}

// wanted is unknown if any pool's is.
func (c *clusterRow) wanted() (sum backend.Count) {
	for _, pool := range c.pools {
		if c.Partial || !target(pool).Known {
			return backend.Count{}
		}
		sum = backend.Known(sum.N + target(pool).N)
	}
	return sum
}

func (c *clusterRow) ready() (backend.Count, backend.Witness) {
	if c.Partial || len(c.pools) == 0 {
		return backend.Count{}, ""
	}
	return backend.SumReady(c.pools)
}

func (w *World) clusterState(c *clusterRow) state {
	for i := 0; i < len(c.pools) && w.running > 0 && c.Health != backend.HealthFailing; i++ {
		if operation := w.runningOn(c.pools[i]); operation != nil {
			return busy.saying(doing(operation.Action))
		}
	}
	return condition(c.Health, c.State, c.Status)
}

// NewClusters makes the screen, sorted worst health first.
func NewClusters(w *World) *Clusters {
	type row = *clusterRow
	details := &clusterDetails{world: w}
	return &Clusters{details: details, browser: browser[backend.Ref, row]{
		world: w, noun: "cluster", markable: true, lacks: filter.NotOfClusters, empty: w.drawNoRows,
		table: term.Table[backend.Ref, row]{
			Key: func(c row) backend.Ref { return c.Ref }, Dim: func(c row) bool { return c.Stale }, SortBy: 3,
			Columns: []term.Column[row]{
				{Title: "CLUSTER", Text: func(c row) string { return c.Ref.Cluster }, Style: term.Plain.Bold(), Least: 12, Most: 30},
				{Title: "SOURCE", Text: func(c row) string { return c.Source }, Least: 9, Most: 16, Drop: 1},
				{Title: "REGION", Text: func(c row) string { return orNone(c.Region) }, Style: term.Muted, Least: 11, Most: 16, Drop: 3},
				{Title: "HEALTH", Most: 12, Rank: func(c row) int { return c.Health.Rank() }, Cell: func(c row, _ int) term.Line { return w.clusterState(c).line() }},
				{Title: "VERSION", Text: func(c row) string { return orNone(c.Version) }, Style: term.Muted, Least: 8, Most: 18, Drop: 4},
				{
					Title: "NODES", Least: 13, Most: nodesWidth, Drop: 2,
					Rank: func(c row) int {
						ready, _ := c.ready()
						return rankOf(ready)
					},
					Cell: func(c row, width int) term.Line {
						ready, from := c.ready()
						return nodeGauge(w.clusterState(c).style, ready, from, c.wanted(), width)
					},
				},
				{Title: "POOLS", Least: 10, Most: 12, Fills: true, Rank: func(c row) int { return len(c.pools) }, Cell: poolsCell},
			},
		},
		panes:    []pane[row]{{"Health", w.drawClusterHealth}, {"Details", details.draw}},
		heading:  func(c row) (term.Line, term.Line) { return place(c.Address), w.badges(c.Source) },
		matches:  func(match filter.Filter, c row) bool { return match.MatchCluster(c.Cluster) },
		troubled: func(c row) bool { return c.Health != backend.HealthOK },
	}}
}

func poolsCell(c *clusterRow, width int) term.Line {
	count := term.Plain.Linef("%d", len(c.pools))
	if c.Partial {
		count = term.Muted.Line(none)
	}
	if line := term.Join(dot, count, c.counts.line()); line.Width() <= width {
		return line
	}
	brief := func(s state, n int) term.Line {
		if n == 0 {
			return nil
		}
		return s.style.Linef("%s%d", s.symbol, n)
	}
	return term.Join(term.Space(1), count, brief(failing, c.counts.failing), brief(warning, c.counts.warning), brief(asleep, c.counts.asleep))
}

func (w *World) drawClusterHealth(page *term.Page, c *clusterRow, _ int) {
	if c.Stale {
		page.Hang(unknown.lead(), term.Muted.Spanf("As read %s; it may have changed since.", w.ago(c.Seen)))
	}
	for _, issue := range c.Issues {
		w.drawIssue(page, issue, nil)
	}
	if len(c.Issues) == 0 {
		words := "The cloud reports the cluster as " + orNone(c.Status) + "."
		if w.clusterState(c) == healthy {
			words = "The cloud reports no problem with the cluster itself."
		}
		page.Hang(w.clusterState(c).lead(), term.Plain.Bold().Span(words))
	}
	drawGaps(page, c.Gaps)
	width := 0
	for _, pool := range c.pools {
		width = min(max(width, term.Width(pool.Pool)), 28)
	}
	worstFirst := func(a, b *backend.Pool) int { return sickness(a) - sickness(b) }
	for _, pool := range slices.SortedStableFunc(slices.Values(c.pools), worstFirst) {
		line := indent.With(term.Join(term.Space(2), term.Plain.Line(pool.Pool).Fit(width),
			w.poolState(pool).line().Fit(12), w.nodesCell(pool, 12).Fit(14))...)
		page.Lines = append(page.Lines, line.With(w.whyCell(pool, page.Width-line.Width())...))
	}
}

// clusterDetails shows what the listing says until the cluster itself has been read.
type clusterDetails struct {
	world *World
	ref   backend.Ref
	whole *backend.Cluster
	err   error
}

func (d *clusterDetails) draw(page *term.Page, row *clusterRow, _ int) {
	w, c := d.world, row.Cluster
	if d.ref == row.Ref && d.err != nil {
		page.Text(warning.lead(), term.Warning, "Only the listing's details are shown: "+d.err.Error())
	} else if d.ref == row.Ref {
		c = d.whole
	}
	overview := backend.Section{Title: "Overview"}
	overview.Add("Status", c.Status)
	overview.Add("Version", c.Version)
	overview.Add("Endpoint", c.Endpoint)
	overview.Add("Created", w.when(c.Created))
	overview.Add("Console", c.ConsoleURL)
	drawDetails(page, overview, c.Details, c.Tags)
}

// Reload implements [Screen].
func (c *Clusters) Reload() {
	var counts tally
	rows, byRef := make([]*clusterRow, len(c.world.Fleet.Clusters)), map[backend.Ref]*clusterRow{}
	for i, cluster := range c.world.Fleet.Clusters {
		rows[i] = &clusterRow{Cluster: cluster}
		byRef[cluster.Ref] = rows[i]
		counts.add(cluster.Health, cluster.State)
	}
	for _, pool := range c.world.Fleet.Pools {
		if row := byRef[pool.ClusterRef()]; row != nil {
			row.add(pool)
		}
	}
	c.summary = counts.line()
	c.setRows(rows)
}

// Subject implements [Screen].
func (c *Clusters) Subject() Subject {
	var subject Subject
	for _, row := range c.chosen() {
		subject.Clusters, subject.Pools = append(subject.Clusters, row.Cluster), append(subject.Pools, row.pools...)
	}
	if row, ok := c.table.Current(); ok {
		subject.Cluster, subject.Ref, subject.Text, subject.Link = row.Cluster, row.Ref, row.String(), row.ConsoleURL
		subject.TextIs = subject.Text
	}
	return subject
}

// Footer implements [Screen].
func (c *Clusters) Footer(width int) term.Line {
	w := c.world
	return c.footer(width, w.hint(keymap.Open, "pools"), w.hint(keymap.Suspend, "suspend all"), w.hint(keymap.Resume, "resume all"),
		w.hint(keymap.Details, "details"), w.hint(keymap.Mark, "mark"), w.hint(keymap.Create, "new pool"), w.hint(keymap.K9s, "k9s"), w.hint(keymap.Shell, "shell"))
}
