package views

import (
	"slices"
	"strings"

	"pooldeck/views/widgets"
)

// offersShown keeps a form with offers whole at 80×24.
const offersShown = 4

// picked is the offer that the value ends with, or -1.
func (f *field) picked() int {
	words := f.list()
	return slices.IndexFunc(f.offers, func(offer []string) bool { return len(words) > 0 && offer[0] == words[len(words)-1] })
}

// pick makes the next or the previous offer the value. After a comma it is added to the value, and from then on only the last moves.
func (f *field) pick(by int) {
	at := f.picked()
	if at < 0 && by < 0 {
		at = 0
	}
	words := f.list()
	switch {
	case strings.HasSuffix(f.value(), ","):
	case f.adding && len(words) > 0:
		words = words[:len(words)-1]
	default:
		words = nil
	}
	for range f.offers {
		if at = (at + by + len(f.offers)) % len(f.offers); !slices.Contains(words, f.offers[at][0]) {
			f.input.Set(strings.Join(append(words, f.offers[at][0]), ", "))
			f.edited, f.typedIn, f.adding = true, true, len(words) > 0
			return
		}
	}
}

// drawOffers draws a window on them, which follows the one picked.
func (f *field) drawOffers(e *Env, page *Page) {
	if len(f.offers) == 0 {
		page.Text(indent, e.Muted, f.noOffers)
		return
	}
	widths := make([]int, len(f.offers[0]))
	for _, offer := range f.offers {
		for i, cell := range offer {
			widths[i] = max(widths[i], widgets.Clean(cell).Width())
		}
	}
	first := max(f.picked()-offersShown+1, 0)
	shown := f.offers[first:min(first+offersShown, len(f.offers))]
	for i, offer := range shown {
		line := indent.With(e.Muted.Text("○ "), e.Plain.Text(offer[0]).Fit(widths[0]))
		if slices.Contains(f.list(), offer[0]) {
			line = indent.With(e.Accent.Text("● "), e.Plain.Bold().Text(offer[0]).Fit(widths[0]))
		}
		last := len(offer) - 1
		for i, cell := range offer[1:last] {
			line = line.With(indent, e.Muted.Text(cell).Fit(widths[i+1]))
		}
		var more Text
		if left := len(f.offers) - first - len(shown); left > 0 && i == len(shown)-1 {
			more = e.Muted.Textf("  +%d more", left)
		}
		// The names of a cluster's subnets differ at their ends.
		line = line.With(indent)
		line = line.With(e.Muted.Text(offer[last]).ClipStart(page.Width - more.Width() - line.Width()))
		page.Line(line.Cut(page.Width - more.Width()).With(more))
	}
}
