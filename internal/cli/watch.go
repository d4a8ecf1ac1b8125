package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
)

// watchRow is a pool's row with what has become of it. Its JSON is a public contract.
type watchRow struct {
	At     *time.Time `json:"at"`
	Change fate       `json:"change"`
	listedPool
}

type fate string

const (
	poolAdded     fate = "added"
	poolChanged   fate = "changed"
	poolUnmatched fate = "unmatched"
	poolGone      fate = "gone"
	poolStale     fate = "stale"
)

// errUnheard ends a watch whose output nobody reads.
var errUnheard = errors.New("the output is closed")

// poolWatch prints a line for each change, and never redraws: what flapped meanwhile stays on the screen, or in the log.
type poolWatch struct {
	*program
	cost bool
	// printed holds what each pool's last line said, and troubles the places that were said to fail.
	printed  map[backend.Ref]string
	troubles map[string]bool
	columns  columns
	begun    bool
}

func (p *program) watchPools(ctx context.Context, words []string, cost bool) error {
	match, err := parseFilter(words)
	if err != nil {
		return err
	}
	return p.reading(ctx, func(s *session) error {
		var beside sync.WaitGroup
		defer beside.Wait()
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		surviveClosedPipe()
		beside.Go(func() { stopWhenUnread(ctx, p.stdout, stop) })
		if cost {
			beside.Go(func() { s.fleet.KeepPrices(ctx) })
		}
		w := &poolWatch{program: p, cost: cost, printed: map[backend.Ref]string{}}
		err := s.fleet.Follow(ctx, match, func(view fleet.View) error {
			if !w.begun && len(view.Pools) == 0 && p.format == asTable {
				p.say("No pool to show yet; watching until ctrl+c.")
			}
			w.begun = true
			return w.show(view, time.Now())
		})
		if errors.Is(err, errUnheard) {
			return nil
		}
		return err
	})
}

func (w *poolWatch) show(view fleet.View, now time.Time) error {
	var rows []watchRow
	var cells [][]string
	add := func(pool *backend.Pool, what fate) {
		rows = append(rows, watchRow{timeOrNull(now), what, listedRow(pool, w.cost)})
		cells = append(cells, append([]string{now.Format(time.TimeOnly), string(what)}, w.poolCells(pool, w.cost)...))
	}
	for _, pool := range worstFirst(view.Pools) {
		last, known := w.printed[pool.Ref]
		text, err := w.textOf(pool)
		switch w.printed[pool.Ref] = text; {
		case err != nil:
			return err
		case !known:
			add(pool, poolAdded)
		case text != last:
			add(pool, poolChanged)
		}
	}
	for _, pool := range view.Unmatched {
		add(pool, poolUnmatched)
		delete(w.printed, pool.Ref)
	}
	for _, pool := range view.Gone {
		add(pool, poolGone)
		delete(w.printed, pool.Ref)
	}
	// People have the one message on stderr. A program must learn which rows not to trust.
	if w.format == asJSON || w.format == asYAML {
		for _, pool := range view.Stale {
			add(pool, poolStale)
			w.printed[pool.Ref] = ""
		}
	}
	err := w.print(rows, cells)
	w.sayTroubles(view)
	return err
}

// textOf is all of a pool that the format shows, beyond its address.
func (w *poolWatch) textOf(pool *backend.Pool) (string, error) {
	switch w.format {
	case asName:
		return "", nil
	case asTable:
		return strings.Join(w.poolCells(pool, w.cost), "\t"), nil
	}
	text, err := encode(listedRow(pool, w.cost), asJSON, "")
	return string(text), err
}

func (w *poolWatch) print(rows []watchRow, cells [][]string) error {
	out := bufio.NewWriter(w.stdout)
	for _, row := range rows {
		switch w.format {
		case asTable:
		case asName:
			if row.Change == poolAdded {
				line(out, "%s", row.Address)
			} else {
				w.say("%s: %s", row.Address, row.Change)
			}
		default:
			text, err := encode(row, w.format, "")
			if err != nil {
				return err
			}
			if w.format == asYAML {
				fmt.Fprintln(out, "---")
			}
			_, _ = out.Write(text) // Flush reports it
		}
	}
	if w.format == asTable && len(cells) > 0 {
		if w.columns == nil {
			cells = slices.Insert(cells, 0, append([]string{"AT", "CHANGE   "}, w.poolTitles(w.cost)...))
		}
		w.columns.write(out, cells)
	}
	err := out.Flush()
	if isClosedPipe(err) {
		return errUnheard
	}
	return err
}

// sayTroubles goes by place, since the words of one failure may differ at each try.
func (w *poolWatch) sayTroubles(view fleet.View) {
	now := map[string]bool{}
	fresh := slices.DeleteFunc(slices.Clone(view.Unread), func(failure fleet.Failure) bool {
		now[failure.Place()] = true
		return w.troubles[failure.Place()]
	})
	for _, text := range fleet.Lines("Not read: ", fresh) {
		w.say("%s", text)
	}
	for _, source := range slices.Sorted(maps.Keys(view.Obstacles)) {
		for _, obstacle := range view.Obstacles[source] {
			isNew := false
			for _, cluster := range obstacle.Clusters {
				place := "cluster " + cluster + " of " + source
				now[place], isNew = true, isNew || !w.troubles[place]
			}
			if isNew {
				w.say("%s: %s", source, obstacle)
			}
		}
	}
	var mended []string
	for _, place := range slices.Sorted(maps.Keys(w.troubles)) {
		// While a source fails, nothing is known of its clusters.
		if hidden := slices.ContainsFunc(view.Unread, func(f fleet.Failure) bool { return strings.HasSuffix(place, " of "+f.Source) }); hidden {
			now[place] = true
		} else if !now[place] {
			mended = append(mended, place)
		}
	}
	if w.troubles = now; len(mended) > 0 {
		w.say("Read again: %s", backend.Some(mended))
	}
}
