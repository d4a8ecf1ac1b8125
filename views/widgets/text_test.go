package widgets

import (
	"flag"
	"slices"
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

func TestAnInputTakesAnyKeysAtAnyWidth(t *testing.T) {
	presses := []tea.KeyPressMsg{{Code: tea.KeyLeft}, {Code: tea.KeyRight}, {Code: tea.KeyHome}, {Code: tea.KeyBackspace}, {Code: tea.KeyDelete}}
	for _, letter := range "bdf" {
		presses = append(presses, tea.KeyPressMsg{Code: letter, Mod: tea.ModAlt})
	}
	for _, letter := range "ekuw" {
		presses = append(presses, tea.KeyPressMsg{Code: letter, Mod: tea.ModCtrl})
	}
	rapid.Check(t, func(t *rapid.T) {
		input, width := NewInput("", "节点 name"), rapid.IntRange(0, 12).Draw(t, "width")
		input.Hidden = rapid.Bool().Draw(t, "hidden")
		t.Repeat(map[string]func(*rapid.T){
			"paste": func(t *rapid.T) { input.Update(tea.PasteMsg{Content: anyLine.Draw(t, "text").styled}) },
			"press": func(t *rapid.T) { input.Update(rapid.SampledFrom(presses).Draw(t, "key")) },
			"": func(t *rapid.T) {
				shown := input.View(theme, width, true)
				if shown.Width() > width || input.Hidden && input.Value() != "" && strings.Trim(shown.String(), "•… ") != "" {
					t.Fatalf("%q is shown as %q", input.Value(), shown)
				}
			},
		})
	})
}

func TestAnInputLeavesOtherKeysToItsOwner(t *testing.T) {
	input := NewInput("text", "")
	for _, press := range []tea.KeyPressMsg{{Code: 'v', Mod: tea.ModCtrl}, {Code: 'n', Mod: tea.ModCtrl}, {Code: tea.KeyTab}, {Code: tea.KeyUp}} {
		if input.Update(press) || input.Value() != "text" {
			t.Errorf("%s was taken", press)
		}
	}
}

func TestWithFewColoursTheCursorsRowKeepsBoldAndABarItsFaintPart(t *testing.T) {
	for _, profile := range []colorprofile.Profile{colorprofile.ANSI, colorprofile.ASCII} {
		theme := NewTheme(themes.Choice{}.Styles(true, profile), false)
		row := theme.Selected(theme.Accent.Bold().Text("gpu").With(theme.Failing.Text("failing"), theme.Muted.Text("why")))
		if got, want := strings.ReplaceAll(row.styled, "\x1b", ""), "[7m[1;7mgpu[m[7mfailing"; !strings.HasPrefix(got, want) || strings.Contains(got, "[2m") {
			t.Errorf("the row is %q, want %q and no faint", got, want)
		}
		if bar := theme.Gauge(themes.OK, 1, 4, 4).styled; !strings.HasSuffix(bar, "\x1b[2m□□□\x1b[m") {
			t.Errorf("the bar is %q", bar)
		}
	}
}

func TestAnOverlayLeavesTheScreenAroundIt(t *testing.T) {
	screen := []Text{Clean("节点池节点池节点池节点"), Clean("short"), Clean("below")}
	var got []string
	for _, line := range theme.Overlay(screen, []Text{Clean("[a]"), Clean("[b]")}, 22) {
		got = append(got, line.String())
	}
	if want := []string{"节点池节 [a]  点池节点", "short    [b]", "below"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCleanMeasuresAsATerminalDoes(t *testing.T) {
	for r := rune(0); r < 0x3000; r++ {
		if text := Clean(string(r)); text.Width() != ansi.StringWidth(text.styled) {
			t.Errorf("%U takes %d cells", r, text.Width())
		}
	}
}

func TestAnInputMarksWhatItCannotShow(t *testing.T) {
	input := NewInput("a=\x1b[2J", "")
	if shown := input.View(theme, 20, false).String(); shown != "a=\ufffd[2J" || input.Value() != "a=\x1b[2J" {
		t.Errorf("%q is shown as %q", input.Value(), shown)
	}
	input.Update(tea.PasteMsg{Content: "b\x07"})
	const want = "a=\ufffd[2Jb\ufffd"
	if shown := input.View(theme, 20, true).String(); shown != want+" " || input.Value() != want {
		t.Errorf("%q is shown as %q, want %q", input.Value(), shown, want)
	}
}

func TestAHiddenInputRefusesWhatItWouldAlter(t *testing.T) {
	input := NewInput("", "")
	input.Hidden = true
	for _, altered := range []string{"pass\x01word", "pass\tword", "pass\r\nword"} {
		if input.Update(tea.PasteMsg{Content: altered}) {
			t.Errorf("it took %q", altered)
		}
	}
	if !input.Update(tea.PasteMsg{Content: "pässword\n"}) || input.Value() != "pässword" {
		t.Errorf("it holds %q", input.Value())
	}
}
