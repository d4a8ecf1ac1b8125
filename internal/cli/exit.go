package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/fleet"
)

// exitCode is also an error, for a command that has already said why it ends so.
type exitCode int

const (
	exitFailed     exitCode = 1
	exitUsage      exitCode = 2
	exitIncomplete exitCode = 3
	exitUnknown    exitCode = 4
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// usageError is a fault in the command line or the config.
type usageError struct{ error }

func usage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

func usagef(format string, args ...any) error { return usage(fmt.Errorf(format, args...)) }

func (p *program) exit(command *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	fmt.Fprintln(p.stderr, "pooldeck:", backend.PrintableLines(err.Error()))
	if !p.running {
		p.say("See: %s --help", command.CommandPath())
		return int(exitUsage)
	}
	fault, inFilter := errors.AsType[*filter.Error](err)
	badField := inFilter && fault.BadField
	if _, ok := errors.AsType[usageError](err); ok || badField || errors.Is(err, fleet.ErrBadName) {
		return int(exitUsage)
	}
	return int(exitFailed)
}

// reportUnread names what a listing lacks.
func (p *program) reportUnread(failures []fleet.Failure) error {
	return p.reportMissing(fleet.Listing{Failures: failures})
}

// reportMissing also names the kinds of pool that a listing could not see, which do not make it incomplete.
func (p *program) reportMissing(listing fleet.Listing) error {
	unread, unseen := listing.Causes()
	for _, cause := range listing.LockedOut() {
		p.say("Not confirmed by Kubernetes: %s", cause)
	}
	for _, cause := range unseen {
		p.say("Not seen: %s", cause)
	}
	for _, cause := range unread {
		p.say("Not read: %s", cause)
	}
	if len(unread) > 0 {
		return exitIncomplete
	}
	return nil
}
