package views

import (
	"regexp"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pooldeck/backend"
	"pooldeck/internal/term"
	"pooldeck/keymap"
)

// Document shows a JSON or YAML text, to read, search, copy or save.
type Document struct {
	frame
	world   *World
	heading heading
	name    string // of the file, without its ending

	read    bool
	text    string
	omitted []string
	err     error

	search term.Input
	typing bool
	found  int // one more than the line of the match, or 0

	page  searchable
	width int // that it is wrapped for
}

// NewDocument opens a viewer that waits for [Document.Set].
func NewDocument(w *World, kind string, ref backend.Ref) *Document {
	name := ref.Pool
	if name == "" {
		name = ref.Cluster
	}
	return &Document{world: w, heading: heading{kind, place(ref.Address)}, name: notInFileName.ReplaceAllString(name, "-")}
}

var notInFileName = regexp.MustCompile(`[^\pL\pN_-]+`)

// Set gives the viewer its text and what that leaves out, or why there is none.
func (d *Document) Set(text []byte, omitted []string, err error) {
	d.read, d.text, d.omitted, d.err, d.width = true, string(text), omitted, err, 0
}

// Paste implements [Dialog].
func (d *Document) Paste(text string) {
	if d.typing && d.search.Paste(text) {
		d.find(0, 1)
	}
}

// Key implements [Dialog].
func (d *Document) Key(key tea.KeyPressMsg) Intent {
	if d.typing {
		d.typeSearch(key)
		return nil
	}
	switch action := d.world.Keys.Pressed(key); {
	case d.world.closes(key), action == keymap.Document:
		return Close{}
	case action == keymap.Copy && d.err != nil:
		return Copy{"the failure", d.err.Error()}
	case d.scroll.Move(action), d.text == "":
	case action == keymap.Copy:
		return Copy{"the document", d.text}
	case action == keymap.Filter:
		d.typing = true
		d.search.Select()
	case keymap.Name(key) == "n":
		d.find(d.found, 1)
	case keymap.Name(key) == "N":
		d.find(d.found-2, -1)
	case keymap.Name(key) == "s":
		return Open{d.saveForm()}
	}
	return nil
}

func (d *Document) typeSearch(key tea.KeyPressMsg) {
	switch key.String() {
	case "enter":
		d.typing = false
	case "esc":
		d.typing, d.found = false, 0
		d.search.Set("")
	default:
		d.search.Key(key)
		d.find(0, 1)
	}
}

// find goes to the nearest match at or past a line, round the end if need be.
func (d *Document) find(from, step int) {
	d.found = 0
	matches := d.page.find(d.search.Value())
	if len(matches) == 0 {
		return
	}
	i, there := slices.BinarySearch(matches, from)
	if step < 0 && !there {
		i--
	}
	d.found = matches[(i+len(matches))%len(matches)] + 1
	d.reveal = d.found
}

func (d *Document) saveForm() *Form {
	ending := ".yaml"
	if strings.HasPrefix(d.text, "{") {
		ending = ".json"
	}
	path := textField("File", d.name+ending, "An existing file is never replaced.")
	form := newForm(heading{"Save", d.heading.subject}, "save", path)
	form.check = func(*term.Page) (Intent, error) {
		return Save{Path: path.value(), Data: []byte(d.text)}, path.required()
	}
	return form
}

var keyAndValue = regexp.MustCompile(`^((?:- )?(?:"(?:[^"\\]|\\.)*"|[\w./-]+):)( .*|)$`)

func coloured(text string) term.Line {
	var line term.Line
	if parts := keyAndValue.FindStringSubmatch(text); parts != nil {
		line, text = term.Accent.Line(parts[1]), parts[2]
	}
	switch value := strings.TrimSpace(text); {
	case strings.HasPrefix(value, "#"), strings.Trim(value, "{}[],") == "":
		return line.With(term.Muted.Span(text))
	case strings.HasPrefix(value, `"`):
		return line.With(term.OK.Span(text))
	}
	return line.With(term.Plain.Span(text))
}

func (d *Document) layOut(width int) {
	page := searchable{Page: *pageFor(width)}
	switch {
	case !d.read:
		page.add(busy.lead(), term.Muted.Span("Reading…"))
	case d.err != nil:
		page.Text(failing.lead(), term.Failing, d.err.Error())
	}
	for _, part := range d.omitted {
		page.add(warning.lead(), term.Warning.Span("Left out: "+part))
	}
	if len(page.Lines) > 0 {
		page.add(nil)
	}
	for line := range strings.Lines(d.text) {
		text := strings.TrimLeft(line, " ")
		page.add(term.Line{term.Space(min(len(line)-len(text), page.Width/2))}, coloured(strings.TrimRight(text, "\r\n"))...)
	}
	// The match is the same one at another width, though on another line.
	nth := slices.Index(d.page.find(d.search.Value()), d.found-1)
	d.page, d.width = page, width
	if matches := page.find(d.search.Value()); len(matches) > 0 {
		d.find(matches[min(max(nth, 0), len(matches)-1)], 1)
	} else {
		d.found = 0
	}
}

// View implements [Dialog].
func (d *Document) View(width, height int) []term.Line {
	if width = dialogWidth(140, width); width != d.width {
		d.layOut(width)
	}
	w := d.world
	c := content{edge: term.Accent, heading: d.heading, body: d.page.Lines}
	c.hints = []hint{w.hint(keymap.Copy, "copy"), {"s", "save"}, w.hint(keymap.Filter, "find"), {"esc", "close"}}
	if d.typing || d.search.Value() != "" {
		result := hint{"n N", "next, previous"}.line()
		if d.found == 0 && d.search.Value() != "" {
			result = term.Warning.Line("no match")
		}
		c.foot = []term.Line{term.Spread(term.Accent.Bold().Line("/ ").With(d.search.View(width/2, d.typing)...), result, width-term.BoxMargin)}
	}
	if d.found > 0 {
		line := d.page.Lines[d.found-1]
		d.page.Lines[d.found-1] = line.Fit(width - term.BoxMargin).Selected()
		defer func() { d.page.Lines[d.found-1] = line }()
	}
	return d.draw(c, width, height)
}
