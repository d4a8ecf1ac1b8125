package views

import (
	"errors"
	"slices"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"pooldeck/backend/fleet"
	"pooldeck/keymap"
	"pooldeck/themes"
	"pooldeck/views/widgets"
)

// Form is a dialog of fields, checked after every key.
type Form struct {
	frame
	title heading
	// guarded is the source whose guard the form shows.
	guarded fleet.SourceStatus
	// journal says what is under way on the pool.
	journal *Journal
	// reading is true while the values shown are being read again.
	reading bool
	// verb says what enter does.
	verb   string
	fields []*field
	focus  int
	// above draws what stands over the fields.
	above func(*Env, *Page)
	// check draws what the fields would do, and gives what enter asks for.
	check func(*Env, *Page) (tea.Msg, error)
	hints []key.Binding

	// caveat says why the values shown may be old, or only a part.
	caveat string
	// failure is why the last enter came to nothing. It stands until the next.
	failure error
	// pressed is true just after enter, when a field that is unfinished is a fault.
	pressed bool
}

func newForm(title heading, verb string, fields ...*field) *Form {
	form := &Form{title: title, verb: verb, fields: fields, journal: &Journal{}}
	form.focusOn(form.visible()[0])
	return form
}

// unfinished is a fault that only means that the user has not typed yet.
type unfinished string

func (u unfinished) Error() string { return string(u) }

func (f *Form) visible() []*field {
	return slices.DeleteFunc(slices.Clone(f.fields), func(field *field) bool { return field.hidden })
}

func (f *Form) focused() *field { return f.fields[f.focus] }

func (f *Form) focusOn(field *field) {
	f.focus, field.amount = slices.Index(f.fields, field), ""
	if field.replaces {
		field.input.Select()
	}
}

func (f *Form) moveFocus(by int) {
	shown := f.visible()
	f.focusOn(shown[(slices.Index(shown, f.focused())+by+len(shown))%len(shown)])
}

// Update implements [Dialog].
func (f *Form) Update(msg tea.Msg) tea.Cmd {
	defer f.layOut()
	f.update(msg)
	switch msg := msg.(type) {
	case JournalChanged:
		f.journal = msg.Journal
	case Failed:
		f.failure = msg.Err
	case tea.PasteMsg:
		if field := f.focused(); field.choices == nil {
			field.edited, field.typedIn, f.failure = true, true, nil
			if !field.input.Update(msg) {
				f.failure = widgets.ErrNotPasted
			}
		}
	case Key:
		return ask(f.press(msg))
	}
	return nil
}

func (f *Form) press(press Key) tea.Msg {
	switch {
	case key.Matches(press, keymap.Cancel):
		return Close{}
	case key.Matches(press, keymap.Accept):
		f.pressed, f.failure = true, nil
		if request, err := f.check(&f.Env, pageFor(80)); err == nil {
			return request
		}
	case key.Matches(press, keymap.Next):
		f.moveFocus(1)
	case key.Matches(press, keymap.Previous):
		f.moveFocus(-1)
	case key.Matches(press, keymap.NextCommand):
		f.focused().pick(1)
	case key.Matches(press, keymap.PreviousCommand):
		f.focused().pick(-1)
	case press.Code == tea.KeyPgDown:
		f.pager.ScrollBy(5)
	case press.Code == tea.KeyPgUp:
		f.pager.ScrollBy(-5)
	default:
		f.pressed = false
		f.focused().press(press.KeyPressMsg)
	}
	return nil
}

func (f *Form) layOut() {
	width := f.fitted(76)
	body, foot := pageFor(width), pageFor(width)
	_, err := f.check(&f.Env, foot)
	switch _, waiting := errors.AsType[unfinished](err); {
	case waiting && !f.pressed:
		foot.Add(f.Muted.Text(capital(err.Error())))
	case err != nil:
		foot.Text(f.lead(failing), f.Failing, capital(err.Error()))
	}
	// A foot of steady height keeps the fields still while one types.
	foot.Line(make([]Text, max(2-len(foot.Lines), 0))...)

	if f.caveat != "" {
		body.Text(f.lead(warning), f.Warning, f.caveat)
	}
	if f.above != nil {
		f.above(&f.Env, body)
		body.Gap()
	}
	focusLine := len(body.Lines) + slices.Index(f.visible(), f.focused())
	f.drawInputs(body)
	if f.failure != nil {
		body.Gap()
		body.Text(f.lead(failing), f.Failing, capital(f.failure.Error()))
	}
	hints := append([]key.Binding{saying(keymap.Accept, f.verb)}, f.hints...)
	if len(f.focused().offers) > 0 {
		hints = append(hints, saying(keymap.NextCommand, "pick from the list"))
	}
	if len(f.visible()) > 1 {
		hints = append(hints, saying(keymap.Next, "next"))
	}
	badge := f.guardBadge(f.guarded)
	if f.reading {
		badge = widgets.Join(widgets.Space(1), f.Spin, f.Busy.Text("reading…"), badge)
	}
	f.show(content{
		width: width, edge: themes.Accent, heading: f.title, badge: badge, waiting: f.reading,
		body: body.Lines, foot: foot.Lines, hints: append(hints, saying(keymap.Cancel, "cancel")),
	})
	f.pager.Reveal(focusLine)
}

func (f *Form) drawInputs(page *Page) {
	labels, helps := 0, 0
	for _, field := range f.visible() {
		labels = max(labels, widgets.Clean(field.label).Width())
		helps = max(helps, len(f.Muted.Text(field.help).Wrap(page.Width-2))*min(len(field.help), 1)+min(len(field.offers), offersShown))
	}
	for _, field := range f.visible() {
		page.Line(field.view(&f.Env, labels, page.Width, field == f.focused()))
	}
	if helps > 0 {
		page.Gap()
		end := len(page.Lines) + helps
		page.Hang(indent, f.Muted.Text(f.focused().help))
		f.focused().drawOffers(&f.Env, page)
		page.Line(make([]Text, max(end-len(page.Lines), 0))...)
	}
}
