package ui

import (
	"context"
	"time"

	"charm.land/bubbles/v2/spinner"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/keymap"
	"pooldeck/views"
	"pooldeck/views/widgets"
)

// model is the root of the console. Only Update changes it.
type model struct {
	ctx     context.Context
	options Options

	snapshot *fleet.Snapshot
	spend    views.Spend
	journal  *views.Journal
	// journalSeen is when Operations was last on screen.
	journalSeen time.Time

	pools   *views.Pools
	screens map[keymap.Action]*screen
	current keymap.Action
	// cameFrom is the screen that esc goes back to, or "".
	cameFrom keymap.Action
	dialogs  []*dialog
	opened   int // dialogs so far, which numbers them
	notice   *views.Notice
	reading  paneReading
	inView   inView
	// starting counts the confirmed plans that are not yet operations.
	starting int
	presses  int
	// offered holds the challenges that only the login key asks for again.
	offered map[*backend.Challenge]bool

	now           time.Time
	width, height int
	dark          bool
	profile       colorprofile.Profile
	theme         *widgets.Theme
	spinner       spinner.Model
	spinning      bool
}

// screen is a screen with what it was last told.
type screen struct {
	views.Screen
	told
}

// told is what a view last heard of the fleet and the journal. One that is out of sight is told nothing.
type told struct {
	snapshot *fleet.Snapshot
	journal  *views.Journal
}

func newModel(ctx context.Context, options Options) *model {
	setup := views.Setup{ConfigPath: options.ConfigPath, SourceTypes: options.SourceTypes}
	m := &model{
		ctx: ctx, options: options, snapshot: options.Fleet.Snapshot(), journal: &views.Journal{}, journalSeen: time.Now(),
		pools: views.NewPools(setup), current: keymap.Pools,
		offered: map[*backend.Challenge]bool{}, dark: true, profile: colorprofile.TrueColor,
		spinner: spinner.New(spinner.WithSpinner(spinner.Spinner{Frames: []string{"◐", "◓", "◑", "◒"}, FPS: time.Second / 5})),
	}
	m.screens = map[keymap.Action]*screen{
		keymap.Pools: {Screen: m.pools}, keymap.Clusters: {Screen: views.NewClusters(setup)},
		keymap.Operations: {Screen: views.NewOperations(setup)}, keymap.Sources: {Screen: views.NewSources(setup)},
		keymap.Timeline: {Screen: views.NewEvents(setup)},
	}
	m.restyle()
	return m
}

func (m *model) Init() tea.Cmd {
	return tea.Batch(tea.RequestBackgroundColor, m.awaitFleet(0), m.awaitJournal(0), m.awaitPostings())
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.now = time.Now()
	cmd := m.handle(msg)
	return m, tea.Batch(cmd, m.follow())
}

func (m *model) handle(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		return m.press(msg)
	case tea.PasteMsg:
		return m.tell(m.focused(), msg) // never the keymap, where its letters would be commands
	case tea.MouseClickMsg:
		return m.click(msg.Mouse())
	case tea.MouseWheelMsg:
		return m.wheel(msg.Mouse())
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.BackgroundColorMsg:
		m.dark = msg.IsDark()
		m.restyle()
	case tea.ColorProfileMsg:
		m.profile = msg.Profile
		m.restyle()
	case spinner.TickMsg:
		return m.spin(msg)
	default:
		return m.takeResult(msg)
	}
	return nil
}

// carryOut does what a view has asked for.
func (m *model) carryOut(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case views.Act:
		return m.doTo(msg.Action, m.screen().Subject())
	case views.Close:
		m.close(m.dialog())
	case views.Run:
		m.close(m.dialog())
		return m.do(msg.Action)
	case views.Jump:
		m.close(m.dialog())
		return m.jump(msg.Ref)
	case views.Notice:
		return m.say(msg.Tone, msg.Text)
	case views.Fix:
		m.close(m.dialog())
		return m.doTo(keymap.Fix, msg.Subject)
	case views.Copy:
		return m.copy(msg.What, msg.Text)
	case views.SaveAs:
		m.open(views.NewSaveForm(msg))
	case views.Save:
		return m.save(msg)
	case views.Propose:
		return m.propose(msg)
	case views.ReadImpact:
		return m.readImpact(m.dialog(), msg)
	case views.ReadOffers:
		return m.readOffers(msg)
	case views.PriceOffers:
		return m.priceOffers(msg)
	case views.Apply:
		return m.apply(msg)
	case views.SignIn:
		return m.signIn(msg)
	case views.Decline:
		m.decline()
	case views.Quit:
		return tea.Quit
	}
	return nil
}

// takeResult takes in what one of the root's own commands came back with.
func (m *model) takeResult(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case views.FleetChanged:
		m.snapshot, m.spend = msg.Snapshot, views.NewSpend(msg.Snapshot)
		if len(msg.Pools) == 0 {
			return m.awaitFleet(0) // the first rows wait for nothing
		}
		return m.awaitFleet(settleFor)
	case views.JournalChanged:
		m.journal = msg.Journal
		return m.awaitJournal(settleFor)
	case views.SamplesRead:
		m.inView.reporting = false
		return m.tell(m.pools, msg)
	case paneRead:
		return m.fillPane(msg)
	case forDialog:
		return m.tellDialog(msg.id, msg.Msg)
	case dialogDone:
		return m.endDialog(msg)
	case planned:
		return m.showPlan(msg)
	case started:
		return m.takeStart(msg)
	case posted:
		return m.reportPostings(msg)
	case batchEnded:
		return m.reportEnd(msg)
	case clusterReached:
		return m.runInCluster(msg)
	case programEnded:
		return m.takeBack(msg)
	case noticeExpired:
		if m.notice == msg.notice {
			m.notice = nil
		}
	}
	return nil
}

func (m *model) restyle() {
	m.theme = widgets.NewTheme(m.options.Theme.Styles(m.dark, m.profile), m.options.ASCII)
}

func (m *model) screen() *screen { return m.screens[m.current] }

func (m *model) sources() views.SourceList { return m.snapshot.Sources }

// focused is the top dialog, or else the screen.
func (m *model) focused() views.Model {
	if top := m.dialog(); top != nil {
		return top
	}
	return m.screen()
}

// env has the room between the header and the footer, but never less than a view can be laid out in.
func (m *model) env() views.Env {
	return views.Env{
		Theme: m.theme, Keys: m.options.Keys, Now: m.now, Spin: m.theme.Spinner(m.spinner),
		Width: max(m.width, leastWidth), Height: max(m.height, leastHeight) - 2,
	}
}

// tell gives a view the present and a message, and carries out what it asks for. A view's command does no I/O,
// so it is run here: by way of Bubble Tea, keys typed ahead for a form would overtake it, and reach the table behind.
func (m *model) tell(view views.Model, msg tea.Msg) tea.Cmd {
	view.Update(m.env())
	if ask := view.Update(msg); ask != nil {
		return m.carryOut(ask())
	}
	return nil
}

// background does I/O with a deadline.
func background(ctx context.Context, limit time.Duration, work func(context.Context) tea.Msg) tea.Cmd {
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
