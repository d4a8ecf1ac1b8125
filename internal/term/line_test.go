package term

import (
	"flag"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"pooldeck/themes"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line, parsed next, can choose another
	m.Run()
}

var anyLine = rapid.Custom(func(t *rapid.T) Line {
	pieces := rapid.SampledFrom([]string{"a", "pool", " ", "  ", "节点池", "é", "e\u0301", "🚀", "пул", "\x1b[2J", "\x9b", "\n", "\u202e", "─", "…"})
	var line Line
	for range rapid.IntRange(0, 4).Draw(t, "spans") {
		style := rapid.SampledFrom([]Style{Plain, Accent.Bold(), Muted}).Draw(t, "style")
		line = append(line, style.Span(strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(t, "text"), "")))
	}
	return line
})

func TestFitTakesExactlyItsWidth(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width, ascii := rapid.IntRange(0, 30).Draw(t, "width"), rapid.Bool().Draw(t, "ascii")
		painted := NewPainter(themes.Choice{}.Palette(true), ManyColours, ascii).Paint([]Line{anyLine.Draw(t, "line").Fit(width)})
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
			if joined += part.String(); part.Width() > width {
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
		if got := Gauge(OK, counts[0], counts[1], 5).String(); got != want {
			t.Errorf("%v is drawn %s, want %s", counts, got, want)
		}
	}
}
