// Package ui is the console: the root model, which routes keys and news to
// the screens and dialogs of package views, and the frame around them.
package ui

import (
	"context"
	"errors"

	"pooldeck/backend/fleet"
	"pooldeck/backend/ops"
	"pooldeck/keymap"
	"pooldeck/themes"
)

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
}

// Run shows the console until its user quits or ctx ends.
func Run(_ context.Context, _ Options) error {
	return errors.New("the console is not built yet")
}
