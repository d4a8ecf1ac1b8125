package ui

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"pooldeck/backend/fleet"
	"pooldeck/backend/ops"
	"pooldeck/backend/sim"
	"pooldeck/backend/store"
	"pooldeck/internal/app"
	"pooldeck/internal/config"
	"pooldeck/internal/rig"
	"pooldeck/internal/sandbox"
	"pooldeck/keymap"
)

func TestMain(m *testing.M) { rig.Main(m) }

// setup is the fleet that a test's console runs on. The zero setup is the demo's EKS.
type setup struct {
	sandbox.Options
	readOnly  bool
	cloudOnly bool
	keys      map[string][]string
	// profile, if set, replaces that of every source.
	profile string
}

// console drives the model as Bubble Tea would, on the clock of a synctest bubble.
type console struct {
	*model
	t        testing.TB
	setup    setup
	cloud    *sandbox.Sandbox
	stateDir string
	inbox    chan tea.Msg
	stop     func()
	// sent are the messages that were meant for the terminal or the program.
	sent    []tea.Msg
	updates int
}

func drive(t *testing.T, s setup, test func(c *console)) {
	synctest.Test(t, func(t *testing.T) {
		c := newConsole(t, s)
		c.start()
		defer func() { c.stop() }()
		c.pass(10 * time.Second)
		test(c)
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newConsole(t testing.TB, s setup) *console {
	if s.Clouds == nil {
		s.Clouds = []string{"eks"}
	}
	return &console{t: t, setup: s, cloud: must(sandbox.New(t.TempDir(), s.Options)), stateDir: t.TempDir()}
}

func (c *console) sources() []fleet.Source {
	for i := range c.cloud.Config.Sources {
		source := &c.cloud.Config.Sources[i]
		source.Values["profile"] = cmp.Or(c.setup.profile, source.Values["profile"])
	}
	return must(app.Sources(c.cloud.Config.Sources, app.Options{Transport: c.cloud.Transport(), ReadOnly: c.setup.readOnly, CloudOnly: c.setup.cloudOnly}))
}

func (c *console) newOptions(sources []fleet.Source) (Options, *store.Store) {
	state := store.New(c.stateDir)
	options := Options{Fleet: fleet.New(sources, state, 0), Keys: must(keymap.New(c.setup.keys)), Bell: true, SourceTypes: config.Types}
	options.ExpandPath = func(typed string) (string, error) { return config.Expand(typed, "") }
	options.Ops = ops.New(options.Fleet, state, "tester")
	return options, state
}

func (c *console) start() {
	options, state := c.newOptions(c.sources())
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	options.Fleet.Restore()
	c.model, c.inbox = newModel(ctx, options), make(chan tea.Msg)
	running.Go(func() { options.Fleet.Run(ctx) })
	running.Go(func() { options.Fleet.KeepPrices(ctx) })
	running.Go(func() { options.Ops.Run(ctx) })
	c.stop = func() {
		cancel()
		running.Wait()
		options.Ops.Close()
		time.Sleep(time.Second) // for the spinner's last tick
		synctest.Wait()
		_ = state.Close()
	}
	c.run(c.Init())
	c.send(tea.WindowSizeMsg{Width: 140, Height: 40})
}

func (c *console) run(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	ctx, inbox := c.ctx, c.inbox
	go func() {
		select {
		case inbox <- cmd():
		case <-ctx.Done():
		}
	}()
}

// send delivers a message, then all that follow from it without time passing.
func (c *console) send(msg tea.Msg) {
	for {
		c.deliver(msg)
		synctest.Wait()
		select {
		case msg = <-c.inbox:
		default:
			return
		}
	}
}

func (c *console) deliver(msg tea.Msg) {
	switch msg := msg.(type) {
	case nil:
	case tea.BatchMsg:
		for _, cmd := range msg {
			c.run(cmd)
		}
	default:
		if strings.HasPrefix(fmt.Sprintf("%T", msg), "tea.") {
			c.sent = append(c.sent, msg)
		}
		_, cmd := c.Update(msg)
		c.updates++
		c.run(cmd)
		c.checkFrame()
	}
}

// checkFrame holds every frame of every test to the size of the window.
func (c *console) checkFrame() {
	if c.width == 0 || c.tooSmall() {
		return
	}
	lines := strings.Split(c.View().Content, "\n")
	for _, line := range lines {
		if len(lines) != c.height || ansi.StringWidth(line) > c.width {
			c.t.Fatalf("a frame of %d lines does not fit %dx%d:\n%s", len(lines), c.width, c.height, c.text())
		}
	}
}

func (c *console) pass(length time.Duration) {
	for end := time.After(length); ; {
		select {
		case msg := <-c.inbox:
			c.deliver(msg)
		case <-end:
			c.send(nil)
			return
		}
	}
}

var namedKeys = map[string]tea.KeyPressMsg{
	"enter": {Code: tea.KeyEnter}, "esc": {Code: tea.KeyEscape}, "tab": {Code: tea.KeyTab}, "space": {Code: ' ', Text: " "},
	"up": {Code: tea.KeyUp}, "down": {Code: tea.KeyDown}, "left": {Code: tea.KeyLeft}, "right": {Code: tea.KeyRight},
	"backspace": {Code: tea.KeyBackspace}, "shift+tab": {Code: tea.KeyTab, Mod: tea.ModShift},
}

func keyNamed(name string) tea.KeyPressMsg {
	if key, ok := namedKeys[name]; ok {
		return key
	}
	if letter, ok := strings.CutPrefix(name, "ctrl+"); ok {
		return tea.KeyPressMsg{Code: rune(letter[0]), Mod: tea.ModCtrl}
	}
	return tea.KeyPressMsg{Code: []rune(name)[0], Text: name}
}

// keys presses the keys that are named, with spaces between them.
func (c *console) keys(names string) {
	for name := range strings.FieldsSeq(names) {
		c.send(keyNamed(name))
	}
}

func (c *console) write(text string) {
	for _, letter := range text {
		c.send(tea.KeyPressMsg{Code: letter, Text: string(letter)})
	}
}

// find filters the screen afresh.
func (c *console) find(filter string) {
	c.keys("/ ctrl+u")
	c.write(filter)
	c.keys("enter")
}

func (c *console) text() string { return ansi.Strip(c.View().Content) }

// words is the top dialog or else the screen, without frames, so that a phrase is found however it was wrapped.
func (c *console) words() string {
	text := c.text()
	if dialog := c.dialog(); dialog != nil {
		text = ""
		for _, line := range dialog.View() {
			text += line.String() + "\n"
		}
	}
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \n│┃─", r) }), " ")
}

// see lets up to two minutes pass, until every phrase is on screen.
func (c *console) see(phrases ...string) {
	c.t.Helper()
	for waited := time.Duration(0); len(phrases) > 0; {
		switch step := min(max(waited/4, 50*time.Millisecond), 2*time.Second); {
		case strings.Contains(c.words(), phrases[0]):
			phrases = phrases[1:]
		case waited > 2*time.Minute:
			c.t.Fatalf("%q is not on screen:\n%s", phrases[0], c.text())
		default:
			c.pass(step)
			waited += step
		}
	}
}

func (c *console) seeNo(phrase string) {
	c.t.Helper()
	if strings.Contains(c.words(), phrase) {
		c.t.Fatalf("%q is on screen:\n%s", phrase, c.text())
	}
}

// seeRow lets time pass like see, until a line of the screen matches a pattern.
func (c *console) seeRow(pattern string) {
	c.t.Helper()
	for row, waited := regexp.MustCompile("(?m)"+pattern), time.Duration(0); !row.MatchString(c.text()); waited += time.Second {
		if waited > 2*time.Minute {
			c.t.Fatalf("no line matches %q:\n%s", pattern, c.text())
		}
		c.pass(time.Second)
	}
}

// take presses the key that the footer offers for something.
func (c *console) take(does string) {
	c.t.Helper()
	text := c.text()
	offer := regexp.MustCompile(`(\S+) ` + does + `\b`).FindStringSubmatch(text[strings.LastIndex(text, "\n"):])
	if offer == nil {
		c.t.Fatalf("the footer does not offer %q:\n%s", does, text)
	}
	c.keys(offer[1])
}

func (c *console) resize(width, height int) { c.send(tea.WindowSizeMsg{Width: width, Height: height}) }

// told reports whether a message of a type, whose value has some text in it, went to the terminal.
func (c *console) told(kind, text string) bool {
	for _, msg := range c.sent {
		if strings.Contains(fmt.Sprintf("%T", msg), kind) && strings.Contains(fmt.Sprint(msg), text) {
			return true
		}
	}
	return false
}

// truth is a pool as its cloud holds it, or the zero pool.
func (c *console) truth(cluster, name string) sim.Pool {
	for _, front := range c.cloud.Fronts {
		for _, pool := range front.Cloud.Pools() {
			if pool.Cluster == cluster && pool.Name == name {
				return pool
			}
		}
	}
	return sim.Pool{}
}

func (c *console) wantSizes(cluster, name string, least, desired, most int) {
	c.t.Helper()
	if pool := c.truth(cluster, name); pool.Min != least || pool.Desired != desired || pool.Max != most {
		c.t.Fatalf("%s/%s is %d/%d/%d, want %d/%d/%d:\n%s", cluster, name, pool.Min, pool.Desired, pool.Max, least, desired, most, c.text())
	}
}

func (c *console) wantNoWrite() {
	c.t.Helper()
	c.pass(5 * time.Second)
	if writes := c.cloud.Writes(); len(writes) > 0 {
		c.t.Fatalf("sent %v:\n%s", writes, c.text())
	}
}
