package views

import (
	"errors"
	"slices"

	tea "charm.land/bubbletea/v2"

	"pooldeck/internal/term"
)

// Form is a dialog of fields, checked after every key.
type Form struct {
	frame
	title, badge term.Line
	// verb says what enter does.
	verb   string
	fields []*field
	focus  int
	// above draws what stands over the fields.
	above func(*term.Page)
	// check draws what the fields would do, and gives the intent of enter.
	check func(*term.Page) (Intent, error)
	// keys, if set, takes a key before the fields do.
	keys  func(tea.KeyPressMsg) bool
	hints []hint

	// failure is why the last enter came to nothing. It stands until a field changes.
	failure error
	// pressed is true once enter was tried, from when an empty field is a fault.
	pressed bool
}

// errUnfinished marks a fault that only means that the user has not typed yet.
var errUnfinished = errors.New("unfinished")

type unfinished string

func (u unfinished) Error() string { return string(u) }
func (unfinished) Unwrap() error   { return errUnfinished }

// Fail shows why the form's intent could not be carried out.
func (f *Form) Fail(err error) { f.failure = err }

func (f *Form) shown() []*field {
	return slices.DeleteFunc(slices.Clone(f.fields), func(field *field) bool { return field.hidden != nil && field.hidden() })
}

func (f *Form) focused() *field { return f.fields[f.focus] }

func (f *Form) focusOn(field *field) {
	f.focus = slices.Index(f.fields, field)
	if field.replaces {
		field.input.Select()
	}
}

func (f *Form) moveFocus(by int) {
	shown := f.shown()
	f.focusOn(shown[(slices.Index(shown, f.focused())+by+len(shown))%len(shown)])
}

// Paste implements [Dialog].
func (f *Form) Paste(text string) {
	if f.failure = nil; f.focused().choices == nil && !f.focused().input.Paste(text) {
		f.failure = term.ErrTooLong
	}
}

// Key implements [Dialog].
func (f *Form) Key(key tea.KeyPressMsg) Intent {
	f.failure = nil
	if f.keys != nil && f.keys(key) {
		return nil
	}
	switch key.String() {
	case "esc":
		return Close{}
	case "enter":
		f.pressed = true
		if intent, err := f.check(pageFor(80)); err == nil {
			return intent
		}
	case "tab", "down":
		f.moveFocus(1)
	case "shift+tab", "up":
		f.moveFocus(-1)
	case "pgdown":
		f.scroll.By(5)
	case "pgup":
		f.scroll.By(-5)
	default:
		f.focused().key(key)
	}
	return nil
}

// View implements [Dialog].
func (f *Form) View(width, height int) []term.Line {
	width = dialogWidth(76, width)
	body, foot := pageFor(width), pageFor(width)
	intent, err := f.check(foot)
	if f.failure != nil {
		err = f.failure
	}
	switch {
	case errors.Is(err, errUnfinished) && !f.pressed:
		foot.Add(term.Muted.Span(capital(err.Error())))
	case err != nil:
		foot.Text(failing.lead(), term.Failing, err.Error())
	}
	// A foot of steady height keeps the fields still while one types.
	foot.Lines = append(foot.Lines, make([]term.Line, max(2-len(foot.Lines), 0))...)

	if f.above != nil {
		f.above(body)
		body.Gap()
	}
	f.drawFields(body)
	hints := []hint{{"enter", f.verb}}
	if intent == nil || err != nil {
		hints[0].does += " (not yet)"
	}
	hints = append(hints, f.hints...)
	if len(f.shown()) > 1 {
		hints = append(hints, hint{"tab", "next"})
	}
	return f.draw(content{
		edge: term.Accent, title: f.title, badge: f.badge, body: body.Lines, foot: foot.Lines, hints: append(hints, hint{"esc", "cancel"}),
	}, width, height)
}

func (f *Form) drawFields(page *term.Page) {
	labels, helps := 0, 0
	for _, field := range f.shown() {
		labels = max(labels, term.Width(field.label))
		helps = max(helps, len(term.Muted.Line(field.help).Wrap(page.Width-2))*min(len(field.help), 1))
	}
	for _, field := range f.shown() {
		if field == f.focused() {
			f.reveal = len(page.Lines) + 1
		}
		page.Lines = append(page.Lines, field.view(labels, page.Width, field == f.focused()))
	}
	if helps > 0 {
		page.Gap()
		end := len(page.Lines) + helps
		page.Hang(indent, term.Muted.Span(f.focused().help))
		page.Lines = append(page.Lines, make([]term.Line, end-len(page.Lines))...)
	}
}
