package cli

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/report"
)

// reportRow is a handover or an incident note. Its JSON is a public contract.
type reportRow struct {
	At       *time.Time `json:"at"`
	Since    *time.Time `json:"since"`
	Complete bool       `json:"complete"`
	Markdown string     `json:"markdown"`
}

func (p *program) reportCommand() *cobra.Command {
	var window fleet.Window
	var name string
	command := &cobra.Command{
		Use: "report [FILTER…]", Short: "Write a handover in Markdown",
		Long: "Says what is sick now and since when, what is suspended by whom and until when, what changed, what is unfinished, and what could not be read. " +
			"With --pool it writes that pool's incident note instead.\n\n" + filterHelp,
		Example:           "  pooldeck report env=prod --since 3d > handover.md\n  pooldeck report --pool shop/gpu",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			switch {
			case name == "":
				return p.readingWindow(ctx, args, window, func(s *session, listing fleet.Listing, window fleet.Window) error {
					return p.showReport(s.fleet.Shift(ctx, listing, window), report.Handover)
				})
			case len(args) > 0:
				return usagef("give a filter or --pool, not both")
			}
			return p.readingPool(ctx, name, (*fleet.Fleet).Describe, func(s *session, pool *backend.Pool) error {
				s.settling.Wait()
				return p.showReport(s.fleet.Incident(ctx, pool, sinceOrDefault(window.Since)), report.Incident)
			})
		},
	}
	addWindowFlags(command, &window, " (default 12h)")
	command.Flags().Var(parsed(&name, someText), "pool", "write this `pool`'s incident note")
	_ = command.RegisterFlagCompletionFunc("pool", p.completeFirstPool)
	return command
}

func (p *program) showReport(shift fleet.Shift, word func(fleet.Shift) string) error {
	row := reportRow{At: timeOrNull(shift.Now), Since: timeOrNull(shift.Since), Complete: !shift.Gaps.Incomplete(), Markdown: word(shift)}
	err := emit(p, row, func(to io.Writer) { fmt.Fprint(to, row.Markdown) })
	if row.Complete {
		return err // the report has the minor gaps
	}
	return cmp.Or(err, p.reportGaps(shift.Gaps))
}
