package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
)

// eventRow is an entry of a timeline. Its JSON is a public contract.
type eventRow struct {
	backend.Event
	Address string        `json:"address"`
	From    fleet.Witness `json:"from"`
	// These appear only where they apply.
	Node      string `json:"node,omitempty"`
	Operation int64  `json:"operation,omitempty"`
}

func rowOfEntry(entry fleet.Entry) eventRow {
	row := eventRow{Event: entry.Event, Address: entry.Pool.String(), From: entry.From, Node: entry.Node}
	if entry.Operation != nil {
		row.Operation = entry.Operation.ID
	}
	return row
}

func addSinceFlag(command *cobra.Command, since *time.Time, byDefault string) {
	now := time.Now()
	command.Flags().Var(parsed(since, func(text string) (time.Time, error) { return backend.ParseSince(text, now) }),
		"since", "look back this `time`, such as 90m or 2d, or to a time such as 08:00, \"fri 18:00\" or a date"+byDefault)
}

func addWindowFlags(command *cobra.Command, window *fleet.Window, byDefault string) {
	addSinceFlag(command, &window.Since, byDefault)
	command.Flags().BoolVar(&window.AskAll, "ask-all", false, "ask the clouds about every pool, however many calls that takes")
}

func sinceOrDefault(since time.Time) time.Time {
	return cmp.Or(since, time.Now().Add(-fleet.DefaultSpan))
}

func (p *program) eventsCommand() *cobra.Command {
	var window fleet.Window
	var words string
	command := &cobra.Command{
		Use: "events [POOL]", Short: "List what happened to a pool, or to many, newest first",
		Long: "Merges the clouds' activity, nodes' changes, suspend records and this machine's journal, with who made each change where that is known. " +
			"Without a pool it covers all that match --filter.\n\n" + filterHelp,
		Example: "  pooldeck events shop/gpu\n  pooldeck events --filter env=prod --since 2h",
		Args:    takes(0, 1), ValidArgsFunction: p.completeFirstPool,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			switch {
			case len(args) == 0:
				return p.readingWindow(ctx, []string{words}, window, func(s *session, listing fleet.Listing, window fleet.Window) error {
					return p.showTimeline(s.fleet.Timeline(ctx, listing, window), window.Since, true)
				})
			case words != "":
				return usagef("give a pool or --filter, not both")
			}
			found := false
			err := p.readingPool(ctx, args[0], (*fleet.Fleet).ReadPool, func(s *session, pool *backend.Pool) error {
				found = true
				return p.showTimeline(s.fleet.PoolTimeline(ctx, pool, window.Since), window.Since, false)
			})
			if match, slip := parseFilter(args); err != nil && !found && slip == nil && !match.Fields().Empty() {
				return fmt.Errorf("%w\nFor the pools that match a filter, run: pooldeck events --filter %s", err, shellquote.Join(args[0]))
			}
			return err
		},
	}
	command.Flags().Var(parsed(&words, someText), "filter", "the pools that match this `filter`")
	addWindowFlags(command, &window, " (default 12h; of one pool, all that the cloud keeps)")
	return command
}

// readingWindow is reading for a command about what happened to the pools that a filter matches.
func (p *program) readingWindow(ctx context.Context, words []string, window fleet.Window, read func(*session, fleet.Listing, fleet.Window) error) (err error) {
	if window.Match, err = parseFilter(words); err != nil {
		return err
	}
	window.Since = sinceOrDefault(window.Since)
	return p.reading(ctx, func(s *session) error {
		listing := s.fleet.Pools(ctx, window.Match)
		if listing.BadFilter != nil {
			return listing.BadFilter
		}
		if len(listing.Pools)+len(listing.Failures) == 0 && !window.Match.Empty() {
			p.say("No pool matches %s.", window.Match)
		}
		s.settling.Wait() // or a write that has ended would be told as running
		return read(s, listing, window)
	})
}

func (p *program) showTimeline(timeline fleet.Timeline, since time.Time, ofMany bool) error {
	err := emit(p, backend.Map(timeline.Entries, rowOfEntry), func(to io.Writer) {
		rows := [][]string{{"AT", "ADDRESS", "ORIGIN", "STATUS", "EVENT"}}
		for _, entry := range timeline.Entries {
			event := entry.Summary
			if entry.By != "" {
				event += " (by " + entry.By + ")"
			}
			rows = append(rows, []string{stamp(entry.At), entry.Pool.String(), entry.Origin, entry.Status, strings.TrimSuffix(event+": "+entry.Detail, ": ")})
		}
		if !ofMany {
			rows = backend.Map(rows, func(row []string) []string { return slices.Delete(row, 1, 2) })
		}
		table(to, rows)
	})
	if len(timeline.Entries)+len(timeline.Gaps) == 0 && !since.IsZero() && p.format == asTable {
		p.say("No event since %s.", backend.Zoned(since.Local()))
	}
	return cmp.Or(err, p.reportGaps(timeline.Gaps))
}

// reportGaps names what a timeline lacks, as reportMissing does for a listing.
func (p *program) reportGaps(gaps fleet.Gaps) error {
	for _, cause := range gaps.Causes() {
		if cause.Minor() {
			p.say("Not seen: %s", cause)
		} else {
			p.say("Not read: %s", cause)
		}
	}
	if gaps.Incomplete() {
		return exitIncomplete
	}
	return nil
}
