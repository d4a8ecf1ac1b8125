package views

import (
	"cmp"
	"errors"
	"slices"

	"github.com/kballard/go-shellquote"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/keymap"
)

// drawLogin offers the login key under a failure, if its command is the one that the key runs.
func (e *Env) drawLogin(page *Page, failure *backend.Error, runs []string) {
	if failure.Challenge != nil {
		page.Hang(indent, e.offer(keymap.Login, "asks for the code"))
	} else if runs != nil && slices.Equal(failure.Command, runs) {
		page.Hang(indent, e.offer(keymap.Login, "runs ").With(e.Plain.Text(shellquote.Join(runs...))))
	}
}

// drawObstacle says what a cluster has not said, why, and how to mend it.
func (e *Env) drawObstacle(page *Page, effect string, err *backend.Error, login []string) {
	if errors.Is(err, fleet.ErrCloudOnly) {
		page.Hang(e.lead(unknown), e.Muted.Text(effect+" That is by choice: "+err.Message+"."))
		return
	}
	lead := e.lead(warning)
	if err.Kind == backend.KindUnsupported {
		lead = e.lead(unknown) // nothing has broken
	}
	page.Hang(lead, e.Plain.Text(effect))
	page.Text(indent.With(e.Muted.Text("Why:  ")), e.Plain, capital(err.Message))
	page.Text(e.next(), e.Plain, capital(err.Remedy))
	e.drawLogin(page, err, login)
}

func (e *Env) drawObstacles(page *Page, source fleet.SourceStatus) {
	for _, obstacle := range source.Obstacles {
		e.drawObstacle(page, obstacle.Effect(), obstacle.Err, LoginCommand(source, nil))
		page.Gap()
	}
	if len(source.Awaited) > 0 {
		page.Hang(e.lead(busy), e.Plain.Text("No answer yet from "+backend.Some(source.Awaited)+", so ready counts there come from the cloud only (~)."))
		page.Gap()
	}
}

// obstacleNote sums up a source's obstacles for its row.
func obstacleNote(source fleet.SourceStatus) string {
	unasked, unseen := 0, backend.Managed
	for _, obstacle := range source.Obstacles {
		if errors.Is(obstacle.Err, fleet.ErrCloudOnly) {
			return "cloud only"
		}
		unseen = cmp.Or(unseen, obstacle.Unseen)
		if !obstacle.Partial {
			unasked += len(obstacle.Clusters)
		}
	}
	switch {
	case unasked > 0:
		return backend.Counted(unasked, "cluster") + " not asked"
	case len(source.Awaited) > 0:
		return "asking " + backend.Counted(len(source.Awaited), "cluster")
	case unseen != backend.Managed:
		return "cannot see " + unseen.Plural()
	case len(source.Obstacles) > 0:
		return "partly read"
	}
	return ""
}

// drawUnconfirmed says what a pool's cluster has not said of it.
func (p *Pools) drawUnconfirmed(page *Page, pool *backend.Pool) {
	switch {
	case pool.Stale:
	case pool.Inside != nil:
		for _, limit := range pool.Inside.Limits {
			p.drawObstacle(page, "Some data could not be read from its cluster.", limit, nil)
		}
	case pool.Unasked != nil:
		effect := "Kubernetes was not read, so all of this comes from the cloud only."
		_, login := p.sources.LoginFor(pool.Source, pool)
		p.drawObstacle(page, effect, pool.Unasked, login)
	default:
		page.Hang(p.lead(unknown), p.Muted.Text("Kubernetes has not answered yet, so all of this comes from the cloud only."))
	}
}
