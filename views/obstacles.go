package views

import (
	"errors"
	"slices"

	"github.com/kballard/go-shellquote"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/internal/term"
	"pooldeck/keymap"
)

// LoginCommand is the command that would mend a source, else the way into the
// pool's cluster, else that into any of its clusters; or nil. The pool may be nil.
func LoginCommand(source fleet.SourceStatus, pool *backend.Pool) []string {
	var failures []*backend.Error
	for _, region := range source.Regions {
		failures = append(failures, region.Failure)
	}
	if pool != nil {
		failures = append(failures, pool.Unasked)
	}
	for _, obstacle := range source.Obstacles {
		failures = append(failures, obstacle.Err)
	}
	for _, failure := range failures {
		if failure != nil && len(failure.Command) > 0 {
			return failure.Command
		}
	}
	return nil
}

// LoginFor picks what the login key runs from a row of a source. A source that fails, as the line
// under the table says, comes before one that only cannot enter a cluster. The pool may be nil.
func (w *World) LoginFor(own string, pool *backend.Pool) (source string, command []string) {
	if w.ChallengeFor(own) != nil {
		return "", nil
	}
	for _, mustFail := range []bool{true, false} {
		for _, other := range append([]fleet.SourceStatus{w.Source(own)}, w.Fleet.Sources...) {
			if command = LoginCommand(other, nil); other.Name == own {
				command = LoginCommand(other, pool)
			}
			if command != nil && (!mustFail || failsForLogin(other)) {
				return other.Name, command
			}
		}
	}
	return "", nil
}

func failsForLogin(source fleet.SourceStatus) bool {
	return slices.ContainsFunc(failedRegions(source), func(region fleet.RegionStatus) bool { return len(region.Failure.Command) > 0 })
}

// drawLogin offers the login key under a failure, if its command is the one that the key runs.
func (w *World) drawLogin(page *term.Page, failure *backend.Error, runs []string) {
	if failure.Challenge != nil {
		page.Hang(indent, w.hint(keymap.Login, "asks for the code").line()...)
	} else if runs != nil && slices.Equal(failure.Command, runs) {
		page.Hang(indent, w.hint(keymap.Login, "runs ").line().With(term.Plain.Span(shellquote.Join(runs...)))...)
	}
}

// drawObstacle says what a cluster has not said, why, and how to mend it.
func (w *World) drawObstacle(page *term.Page, effect string, err *backend.Error, login []string) {
	if errors.Is(err, fleet.ErrCloudOnly) {
		page.Hang(unknown.lead(), term.Muted.Span(effect+" That is by choice: "+err.Message+"."))
		return
	}
	lead := warning.lead()
	if err.Kind == backend.KindUnsupported {
		lead = unknown.lead() // nothing has broken
	}
	page.Hang(lead, term.Plain.Span(effect))
	page.Text(indent.With(term.Muted.Span("Why:  ")), term.Plain, capital(err.Message))
	page.Text(next, term.Plain, capital(err.Remedy))
	w.drawLogin(page, err, login)
}

func (w *World) drawObstacles(page *term.Page, source fleet.SourceStatus) {
	for _, obstacle := range source.Obstacles {
		w.drawObstacle(page, obstacle.Effect(), obstacle.Err, LoginCommand(source, nil))
		page.Gap()
	}
	if len(source.Awaited) > 0 {
		page.Hang(busy.lead(), term.Plain.Span("No answer yet from "+backend.Some(source.Awaited)+", so ready counts there are the cloud's word (~)."))
		page.Gap()
	}
}

// obstacleNote sums up a source's obstacles for its row.
func obstacleNote(source fleet.SourceStatus) string {
	unasked := 0
	for _, obstacle := range source.Obstacles {
		if errors.Is(obstacle.Err, fleet.ErrCloudOnly) {
			return "cloud only"
		}
		if !obstacle.Partial {
			unasked += len(obstacle.Clusters)
		}
	}
	switch {
	case unasked > 0:
		return backend.Counted(unasked, "cluster") + " not asked"
	case len(source.Awaited) > 0:
		return "asking " + backend.Counted(len(source.Awaited), "cluster")
	case len(source.Obstacles) > 0:
		return "not all is read"
	}
	return ""
}

// drawUnconfirmed says what a pool's cluster has not said of it.
func (w *World) drawUnconfirmed(page *term.Page, pool *backend.Pool) {
	switch {
	case pool.Stale:
	case pool.Inside != nil:
		for _, limit := range pool.Inside.Limits {
			w.drawObstacle(page, "Not all is read in its cluster.", limit, nil)
		}
	case pool.Unasked != nil:
		effect := "Its cluster is not asked, so all of this is the cloud's word."
		_, login := w.LoginFor(pool.Source, pool)
		w.drawObstacle(page, effect, pool.Unasked, login)
	default:
		page.Hang(unknown.lead(), term.Muted.Span("Its cluster has not answered yet, so all of this is the cloud's word."))
	}
}
