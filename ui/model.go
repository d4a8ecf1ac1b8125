package ui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"pooldeck/backend"
	"pooldeck/internal/term"
	"pooldeck/keymap"
	"pooldeck/views"
)

// model is the root of the console. Only Update changes it.
type model struct {
	ctx     context.Context
	options Options
	world   *views.World

	pools      *views.Pools
	clusters   *views.Clusters
	operations *views.Operations
	screens    map[keymap.Action]views.Screen
	// outdated holds the screens that have not seen the world as it now is.
	outdated map[keymap.Action]bool
	current  keymap.Action
	// cameFrom is the screen that esc goes back to, or "".
	cameFrom keymap.Action
	dialogs  []openDialog
	notice   *views.Notice
	reading  paneReading
	// starting counts the confirmed plans that are not yet operations.
	starting int
	presses  int
	// offered holds the challenges that only the login key asks for again.
	offered map[*backend.Challenge]bool

	width, height int
	dark          bool
	depth         term.Depth
	painter       *term.Painter
}

// news is the result of work done outside Update, as the change that it makes to the model.
type news func() tea.Cmd

func newModel(ctx context.Context, options Options) *model {
	world := &views.World{
		Keys: options.Keys, Now: time.Now(), Fleet: options.Fleet.Snapshot(), Samples: options.Fleet.Samples,
		ConfigPath: options.ConfigPath, Version: options.Version, Demo: options.Demo, JournalSeen: time.Now(),
	}
	m := &model{
		ctx: ctx, options: options, world: world, dark: true, outdated: map[keymap.Action]bool{}, offered: map[*backend.Challenge]bool{},
		pools: views.NewPools(world), clusters: views.NewClusters(world), operations: views.NewOperations(world), current: keymap.Pools,
	}
	m.screens = map[keymap.Action]views.Screen{
		keymap.Pools: m.pools, keymap.Clusters: m.clusters, keymap.Operations: m.operations, keymap.Sources: views.NewSources(world),
	}
	m.outdate(views.Tabs...)
	m.repaint()
	return m
}

func (m *model) Init() tea.Cmd {
	return tea.Batch(tea.RequestBackgroundColor, m.awaitFleet(0), m.awaitJournal(0))
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.world.Now = time.Now()
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case news:
		cmd = msg()
	case tea.KeyPressMsg:
		cmd = m.press(msg)
	case tea.PasteMsg:
		m.paste(msg.Content)
	case tea.MouseClickMsg:
		m.click(msg.Mouse())
	case tea.MouseWheelMsg:
		m.wheel(msg.Mouse())
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.BackgroundColorMsg:
		m.dark = msg.IsDark()
		m.repaint()
	case tea.ColorProfileMsg:
		m.depth = depthOf(msg.Profile)
		m.repaint()
	}
	if m.current == keymap.Operations {
		m.world.JournalSeen = m.world.Now
	}
	m.offerChallenge()
	m.options.Fleet.View(m.inView()...)
	return m, tea.Batch(cmd, m.readPane())
}

func depthOf(profile colorprofile.Profile) term.Depth {
	switch profile {
	case colorprofile.TrueColor, colorprofile.ANSI256:
		return term.ManyColours
	case colorprofile.ANSI:
		return term.FewColours
	}
	return term.NoColours
}

func (m *model) repaint() {
	m.painter = term.NewPainter(m.options.Theme.Palette(m.dark), m.depth, m.options.ASCII)
}

func (m *model) screen() views.Screen { return m.screens[m.current] }

// outdate reloads the screen in view, and leaves the others until they are shown.
func (m *model) outdate(tabs ...keymap.Action) {
	for _, tab := range tabs {
		m.outdated[tab] = true
	}
	m.show(m.current)
}

func (m *model) show(tab keymap.Action) {
	if m.current = tab; m.outdated[tab] {
		m.outdated[tab] = false
		m.screen().Reload()
	}
}

// background does I/O with a deadline, and brings its news to Update.
func background(ctx context.Context, limit time.Duration, work func(context.Context) news) tea.Cmd {
	return func() tea.Msg {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		return work(ctx)
	}
}

// wait reports false if ctx ends before the time is up.
func wait(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
