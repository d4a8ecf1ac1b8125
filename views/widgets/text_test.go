package widgets

import (
	"flag"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"pooldeck/themes"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line, parsed next, can choose another
	m.Run()
}

var theme = NewTheme(themes.Choice{}.Styles(true, colorprofile.TrueColor), false)

var anyLine = rapid.Custom(func(t *rapid.T) Text {
	pieces := rapid.SampledFrom([]string{"a", "pool", "-", " ", "  ", "节点池", "é", "e\u0301", "🚀", "пул", "\x1b[2J", "\x9b", "\n", "\u202e", "─", "…"})
	var line Text
	for range rapid.IntRange(0, 4).Draw(t, "spans") {
		style := rapid.SampledFrom([]Style{theme.Plain, theme.Accent.Bold(), theme.Muted}).Draw(t, "style")
		line = line.With(style.Text(strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(t, "text"), "")))
	}
	return line
})

func TestFitTakesExactlyItsWidth(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width, ascii := rapid.IntRange(0, 30).Draw(t, "width"), rapid.Bool().Draw(t, "ascii")
		painted := NewTheme(theme.roles, ascii).Frame([]Text{anyLine.Draw(t, "line").Fit(width)})
		if got := ansi.StringWidth(painted); got != width {
			t.Fatalf("%q takes %d cells, want %d", painted, got, width)
		}
		if strings.Contains(painted, "\x1b[2J") || strings.ContainsAny(painted, "\u009b\n\u202e") {
			t.Fatalf("%q has a control sequence of the text's own", painted)
		}
	})
}

func TestWrapLosesNothingButSpaces(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line, width := anyLine.Draw(t, "line"), rapid.IntRange(2, 20).Draw(t, "width")
		joined := ""
		for _, part := range line.Wrap(width) {
			joined += part.String()
			if part.Width() > width {
				t.Fatalf("%q is wider than %d", part, width)
			}
		}
		if strings.ReplaceAll(joined, " ", "") != strings.ReplaceAll(line.String(), " ", "") {
			t.Fatalf("%q became %q", line, joined)
		}
	})
}

func TestGaugeIsEmptyAndFullOnlyAtItsEnds(t *testing.T) {
	for want, counts := range map[string][2]int{"□□□□□": {0, 9}, "■□□□□": {1, 900}, "■■■■□": {899, 900}, "■■■■■": {7, 5}} {
		if got := theme.Gauge(themes.OK, counts[0], counts[1], 5).String(); got != want {
			t.Errorf("%v is drawn %s, want %s", counts, got, want)
		}
	}
}

func TestAPagerShowsItsLinesAsTheyAre(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines, width := rapid.SliceOfN(anyLine, 2, 5).Draw(t, "lines"), rapid.IntRange(10, 30).Draw(t, "width")
		var pager Pager
		pager.Set(lines, width, len(lines)-1)
		for i, shown := range pager.View() {
			if want := lines[i].Fit(width).String(); shown.String() != want {
				t.Fatalf("line %d is %q, want %q", i, shown, want)
			}
		}
	})
}

func TestAnInputKeepsItsCursorInView(t *testing.T) {
	input := NewInput("", "")
	input.Update(tea.PasteMsg{Content: "start-" + strings.Repeat("x", 40) + "-end\r\n"})
	for press, want := range map[rune]string{tea.KeyEnd: "x-end", tea.KeyHome: "start-x"} {
		input.Update(tea.KeyPressMsg{Code: press})
		if shown := input.View(theme, 12, true); shown.Width() > 12 || !strings.Contains(shown.String(), want) {
			t.Errorf("%q is shown, want %q in it", shown, want)
		}
	}
	if before := input.Value(); input.Update(tea.PasteMsg{Content: strings.Repeat("y", maxInput)}) || input.Value() != before {
		t.Error("a paste that is too long was taken")
	}
}
