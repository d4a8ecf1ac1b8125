package views

import (
	"regexp"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"pooldeck/backend"
	"pooldeck/keymap"
	"pooldeck/themes"
	"pooldeck/views/widgets"
)

type (
	// DocumentRead brings a document and what that leaves out, or why there is none.
	DocumentRead struct {
		Text    string
		Omitted []string
		Err     error
	}
	// SaveAs asks for the form that saves a document.
	SaveAs struct {
		Ref  backend.Ref
		Text string
		// Note is the kind of a note in Markdown, or "".
		Note string
	}
)

// Document shows a JSON, YAML or Markdown text, to read, search, copy or save.
type Document struct {
	frame
	kind string
	ref  backend.Ref
	read *DocumentRead // nil until it has been
	// isNote is true of Markdown, which is copied as soon as it is read.
	isNote bool

	search widgets.Input
	typing bool
	found  int // one more than the line of the match, or 0
	page   searchable
}

// NewDocument opens a viewer that waits for [DocumentRead].
func NewDocument(kind string, ref backend.Ref) *Document {
	return &Document{kind: kind, ref: ref, search: widgets.NewInput("", "")}
}

// NewNote is [NewDocument] for a report. It stays open to be read or saved, since no terminal says whether it took the copy.
func NewNote(kind string, ref backend.Ref) *Document {
	document := NewDocument(kind, ref)
	document.isNote = true
	return document
}

// Update implements [Dialog].
func (d *Document) Update(msg tea.Msg) (cmd tea.Cmd) {
	before := d.Env
	d.update(msg)
	switch msg := msg.(type) {
	case Env:
		if d.read == nil || d.Width != before.Width || d.Theme != before.Theme {
			d.wrap()
		}
	case DocumentRead:
		d.read = &msg
		d.wrap()
		if d.isNote {
			cmd = ask(Copy{"the " + strings.ToLower(d.kind) + "; if nothing pastes, " + keymap.Save.Help().Key + " saves it to a file", msg.Text})
		}
	case tea.PasteMsg:
		if d.typing && d.search.Update(msg) {
			d.find(0, 1)
		}
	case Key:
		cmd = ask(d.press(msg))
	}
	d.layOut()
	return cmd
}

func (d *Document) press(press Key) tea.Msg {
	switch name := keymap.Name(press.KeyPressMsg); {
	case d.typing:
		d.typeSearch(press)
	case press.closes(), press.Action == keymap.Document:
		return Close{}
	case d.read == nil:
	case press.Action == keymap.Copy && d.read.Err != nil:
		return Copy{"the failure", d.read.Err.Error()}
	case d.pager.Move(press.Action), d.read.Text == "":
	case press.Action == keymap.Copy:
		return Copy{"the document", d.read.Text}
	case press.Action == keymap.Filter:
		d.typing = true
		d.search.Select()
	case name == "N":
		d.find(d.found-2, -1)
	case key.Matches(name, keymap.Match):
		d.find(d.found, 1)
	case key.Matches(name, keymap.Save):
		if d.isNote {
			return SaveAs{d.ref, d.read.Text, d.kind}
		}
		return SaveAs{Ref: d.ref, Text: d.read.Text}
	}
	return nil
}

func (d *Document) typeSearch(press Key) {
	switch {
	case key.Matches(press, keymap.Accept):
		d.typing = false
	case key.Matches(press, keymap.Cancel):
		d.typing, d.found = false, 0
		d.search.Set("")
	default:
		d.search.Update(press.KeyPressMsg)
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
	d.layOut()
	d.pager.Reveal(d.found - 1)
}

var keyAndValue = regexp.MustCompile(`^((?:- )?(?:"(?:[^"\\]|\\.)*"|[\w./-]+):)( .*|)$`)

func (e *Env) coloured(text string) Text {
	var line Text
	if parts := keyAndValue.FindStringSubmatch(text); parts != nil {
		line, text = e.Accent.Text(parts[1]), parts[2]
	}
	switch value := strings.TrimSpace(text); {
	case strings.HasPrefix(value, "#"), strings.Trim(value, "{}[],") == "":
		return line.With(e.Muted.Text(text))
	case strings.HasPrefix(value, `"`):
		return line.With(e.OK.Text(text))
	}
	return line.With(e.Plain.Text(text))
}

func (e *Env) markdownLine(text string) Text {
	switch {
	case strings.HasPrefix(text, "#"):
		return e.Accent.Bold().Text(text)
	case strings.Trim(text, "|-: ") == "":
		return e.Muted.Text(text)
	}
	return e.Plain.Text(text)
}

// wrap lays the text out, which only another text, width or theme calls for.
func (d *Document) wrap() {
	page := searchable{Page: *pageFor(d.fitted(140))}
	if d.read == nil {
		d.drawWait(&page.Page, "Reading…")
		d.page = page
		return
	}
	if d.read.Err != nil {
		page.Text(d.lead(failing), d.Failing, d.read.Err.Error())
	}
	for _, part := range d.read.Omitted {
		page.add(d.lead(warning), d.Warning.Text("Left out: "+part))
	}
	if len(page.Lines) > 0 {
		page.add(blank, blank)
	}
	coloured := d.coloured
	if d.isNote {
		coloured = d.markdownLine
	}
	for line := range strings.Lines(d.read.Text) {
		text := strings.TrimLeft(line, " ")
		page.add(widgets.Space(min(len(line)-len(text), page.Width/2)), coloured(strings.TrimRight(text, "\r\n")))
	}
	// The match is the same one at another width, though on another line.
	nth := slices.Index(d.page.find(d.search.Value()), d.found-1)
	d.page = page
	if matches := page.find(d.search.Value()); len(matches) > 0 {
		d.find(matches[min(max(nth, 0), len(matches)-1)], 1)
	} else {
		d.found = 0
	}
}

func (d *Document) layOut() {
	c := content{width: d.fitted(140), edge: themes.Accent, heading: headingAt(d.kind, d.ref.Address), body: d.page.Lines, waiting: d.read == nil}
	c.hints = []key.Binding{d.hint(keymap.Copy, "copy"), saying(keymap.Save, "save"), d.hint(keymap.Filter, "find"), saying(keymap.Cancel, "close")}
	if d.typing || d.search.Value() != "" {
		result := d.Hints(0, nil, saying(keymap.Match, "next, previous"))
		if d.found == 0 && d.search.Value() != "" {
			result = d.Warning.Text("no match")
		}
		c.foot = []Text{widgets.Spread(d.labelled(d.Accent.Bold().Text("/ "), &d.search, c.width/2, d.typing), result, d.page.Width)}
	}
	if d.found > 0 {
		c.body = slices.Clone(c.body)
		c.body[d.found-1] = d.Selected(c.body[d.found-1].Fit(d.page.Width))
	}
	d.show(c)
}
