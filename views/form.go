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
	heading heading
	badge   term.Line
	// verb says what enter does.
	verb   string
	fields []*field
	focus  int
	// above draws what stands over the fields.
	above func(*term.Page)
	// check draws what the fields would do, and gives the intent of enter.
	check func(*term.Page) (Intent, error)
	hints []hint

	// doubt says why the values shown may be old, or only a part.
	doubt string
	// failure is why the last enter came to nothing. It stands until the next.
	failure error
	// pressed is true just after enter, when a field that is unfinished is a fault.
	pressed bool
}

func newForm(title heading, verb string, fields ...*field) *Form {
	form := &Form{heading: title, verb: verb, fields: fields}
	form.focusOn(form.shown()[0])
	return form
}

// unfinished is a fault that only means that the user has not typed yet.
type unfinished string

func (u unfinished) Error() string { return string(u) }

// Fail shows why the form's intent could not be carried out.
func (f *Form) Fail(err error) { f.failure = err }

func (f *Form) shown() []*field {
	return slices.DeleteFunc(slices.Clone(f.fields), func(field *field) bool { return field.hidden != nil && field.hidden() })
}

func (f *Form) focused() *field { return f.fields[f.focus] }

func (f *Form) focusOn(field *field) {
	f.focus, field.amount = slices.Index(f.fields, field), ""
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
	if field := f.focused(); field.choices == nil {
		if field.edited, field.typedIn, f.failure = true, true, nil; !field.input.Paste(text) {
			f.failure = term.ErrTooLong
		}
	}
}

// Key implements [Dialog].
func (f *Form) Key(key tea.KeyPressMsg) Intent {
	switch key.String() {
	case "esc":
		return Close{}
	case "enter":
		f.pressed, f.failure = true, nil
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
		f.pressed = false
		f.focused().key(key)
	}
	return nil
}

// View implements [Dialog].
func (f *Form) View(width, height int) []term.Line {
	width = dialogWidth(76, width)
	body, foot := pageFor(width), pageFor(width)
	_, err := f.check(foot)
	switch _, waiting := errors.AsType[unfinished](err); {
	case waiting && !f.pressed:
		foot.Add(term.Muted.Span(capital(err.Error())))
	case err != nil:
		foot.Text(failing.lead(), term.Failing, capital(err.Error()))
	}
	// A foot of steady height keeps the fields still while one types.
	foot.Lines = append(foot.Lines, make([]term.Line, max(2-len(foot.Lines), 0))...)

	if f.doubt != "" {
		body.Text(warning.lead(), term.Warning, f.doubt)
	}
	if f.above != nil {
		f.above(body)
		body.Gap()
	}
	f.drawFields(body)
	if f.failure != nil {
		body.Gap()
		body.Text(failing.lead(), term.Failing, capital(f.failure.Error()))
	}
	hints := []hint{{"enter", f.verb}}
	hints = append(hints, f.hints...)
	if len(f.shown()) > 1 {
		hints = append(hints, hint{"tab", "next"})
	}
	return f.draw(content{
		edge: term.Accent, heading: f.heading, badge: f.badge, body: body.Lines, foot: foot.Lines, hints: append(hints, hint{"esc", "cancel"}),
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
