package ui

import (
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/internal/sandbox"
)

const benchWidth, benchHeight = 160, 50

// listed is a console whose fleet was read from the sandbox, and then left still.
func listed(b *testing.B, pools int) *console {
	c := newConsole(b, setup{Options: sandbox.Options{Pools: pools, Regions: 5}})
	c.cloud.Config.Sources[0].Budget = backend.Budget{PerSecond: 1e6, Burst: 1e6}
	options, state := c.newOptions(c.sources())
	b.Cleanup(func() { _ = state.Close() })
	if listing := options.Fleet.Pools(b.Context(), filter.Filter{}); len(listing.Pools) != pools {
		b.Fatalf("listed %d pools: %v", len(listing.Pools), listing.Failures)
	}
	c.model, c.inbox = newModel(b.Context(), options), make(chan tea.Msg)
	c.step(tea.WindowSizeMsg{Width: benchWidth, Height: benchHeight})
	c.settle()
	return c
}

// step takes in a message, and starts its commands.
func (c *console) step(msg tea.Msg) {
	if batch, ok := msg.(tea.BatchMsg); ok {
		for _, cmd := range batch {
			c.run(cmd)
		}
	} else if msg != nil {
		_, cmd := c.Update(msg)
		c.run(cmd)
	}
}

// settle takes in what comes in the 10 ms between two keys, which is three times as fast as a held key repeats.
func (c *console) settle() {
	for end := time.After(10 * time.Millisecond); ; {
		select {
		case msg := <-c.inbox:
			c.step(msg)
			c.View()
		case <-end:
			return
		}
	}
}

// BenchmarkKeyToFrame times a key from Update to the finished frame. The
// "terminal" cases go on through the library that Bubble Tea draws with, to the bytes for the terminal.
func BenchmarkKeyToFrame(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))
	for _, pools := range []int{1000, 10000} {
		m := listed(b, pools)
		for _, keys := range []struct{ name, pressed string }{
			{"move", "j j j ctrl+d ctrl+d k G k ctrl+u g"},
			{"sort", "o O"},
			{"mark", "space space ctrl+a ctrl+a"},
			{"screens", "2 j 3 4 1 ? esc s 5 esc"},
			{"palette", ": p o o l - 0 0 4 down ctrl+u p o o l - 0 / esc"},
			{"filter", "/ p o o l - 0 0 4 space e n v = p r o d backspace ctrl+w esc"},
		} {
			name := fmt.Sprintf("pools=%d/%s", pools, keys.name)
			b.Run(name, func(b *testing.B) { pressAll(b, m, keys.pressed, func(string) {}) })
			if keys.name == "move" {
				b.Run(name+"-terminal", func(b *testing.B) { pressAll(b, m, keys.pressed, terminal()) })
			}
		}
		b.Run(fmt.Sprintf("pools=%d/new-snapshot", pools), func(b *testing.B) {
			timeEach(b, m, func(int) {
				m.snapshot = new(*m.snapshot)
				m.catchUp()
				m.View()
			})
		})
	}
}

func terminal() func(frame string) {
	cells := uv.NewScreenBuffer(benchWidth, benchHeight)
	renderer := uv.NewTerminalRenderer(io.Discard, []string{"TERM=xterm-256color"})
	renderer.SetColorProfile(colorprofile.TrueColor)
	renderer.SetFullscreen(true)
	return func(frame string) {
		cells.Clear()
		uv.NewStyledString(frame).Draw(cells, cells.Bounds())
		renderer.Render(cells.RenderBuffer)
		_ = renderer.Flush()
	}
}

func pressAll(b *testing.B, m *console, names string, show func(frame string)) {
	keys := strings.Fields(names)
	timeEach(b, m, func(i int) {
		m.step(keyNamed(keys[i%len(keys)]))
		show(m.View().Content)
	})
	for range 3 {
		m.step(keyNamed("esc"))
	}
	m.step(keyNamed("1"))
}

func timeEach(b *testing.B, c *console, step func(i int)) {
	const steps = 500
	var took []time.Duration
	for b.Loop() {
		for range steps {
			c.settle()
			began := time.Now()
			step(len(took))
			took = append(took, time.Since(began))
		}
	}
	slices.Sort(took)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took[len(took)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(took[len(took)*99/100].Seconds()*1000, "p99-ms")
}
