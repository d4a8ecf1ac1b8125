package cli

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
)

func (p *program) eventsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "events POOL", Short: "List what the cloud and pooldeck did to a pool, newest first",
		Args: takes(1, 1), ValidArgsFunction: p.completeFirstPool,
		RunE: func(command *cobra.Command, args []string) error {
			return p.readingPool(command.Context(), args[0], (*fleet.Fleet).ReadPool, func(s *session, pool *backend.Pool) error {
				events, unread := s.fleet.Events(command.Context(), pool)
				err := emit(p, listOf(events), func(to io.Writer) {
					rows := [][]string{{"AT", "ORIGIN", "STATUS", "EVENT"}}
					for _, event := range events {
						rows = append(rows, []string{stamp(event.At), event.Origin, event.Status, strings.TrimSuffix(event.Summary+": "+event.Detail, ": ")})
					}
					table(to, rows)
				})
				if err == nil && unread != nil {
					p.say("Not read: %v", unread)
					return exitIncomplete
				}
				return err
			})
		},
	}
}
