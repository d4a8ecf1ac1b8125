// Package ui is the console: the root model, which routes messages to
// the screens and dialogs of package views, and the frame around them.
package ui

import (
	"context"
	"errors"
	"fmt"
	"os/signal"
	"runtime/debug"
	"sync"
	"syscall"

	tea "charm.land/bubbletea/v2"

	"pooldeck/backend/fleet"
	"pooldeck/backend/ops"
	"pooldeck/keymap"
	"pooldeck/themes"
)

const gcPercent = 70

// Options are what the console runs on.
type Options struct {
	Fleet *fleet.Fleet
	Ops   *ops.Runner
	Keys  *keymap.Map
	Theme themes.Choice

	Demo, Mouse, ASCII, Bell bool
	// ConfigPath is where sources are, or would be, configured.
	ConfigPath string
	Version    string
	// SourceTypes are what a filter's provider: field takes.
	SourceTypes []string
	// ExpandPath resolves a path as it was typed, which may start with ~.
	ExpandPath func(string) (string, error)
}

// Run shows the console until its user quits or ctx ends. Meanwhile it runs
// the fleet and the runner; closing the runner is left to the caller. If the
// terminal goes, it carries the confirmed writes through before it returns.
func Run(ctx context.Context, options Options) error {
	// A large fleet is most of the heap and lives long, so doubling it between collections buys little.
	debug.SetGCPercent(gcPercent)
	// Bubble Tea alone must hear SIGINT: it knows that a ctrl+c in a login
	// command is not meant for the console.
	signal.Reset(syscall.SIGINT)
	// It also sees to SIGTERM. SIGQUIT would leave the terminal raw.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGQUIT)
	defer stop()
	return run(ctx, options)
}

func run(ctx context.Context, options Options, terminal ...tea.ProgramOption) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	options.Fleet.Restore()
	shown, stopHearing := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stopHearing()
	program := tea.NewProgram(newModel(shown, options), append(terminal, tea.WithContext(shown))...)

	var workers sync.WaitGroup
	var panics [3]error
	for i, work := range []func(context.Context){options.Fleet.Run, options.Fleet.KeepPrices, options.Ops.Run} {
		workers.Go(func() {
			// The panic is reported once the terminal is fit to show it.
			defer func() {
				if cause := recover(); cause != nil {
					panics[i] = fmt.Errorf("panic: %v\n\n%s", cause, debug.Stack())
					stop()
				}
			}()
			work(ctx)
		})
	}
	_, err := program.Run()
	if err != nil && !errors.Is(err, tea.ErrInterrupted) { // nobody asked it to end
		options.Ops.Finish(ctx)
	}
	if !errors.Is(err, tea.ErrProgramPanic) && (shown.Err() != nil || errors.Is(err, tea.ErrInterrupted)) {
		err = nil
	}
	stop()
	workers.Wait()
	return errors.Join(err, errors.Join(panics[:]...))
}
