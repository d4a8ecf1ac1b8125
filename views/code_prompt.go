package views

import (
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"pooldeck/backend"
	"pooldeck/keymap"
	"pooldeck/themes"
	"pooldeck/views/widgets"
)

type (
	// SignIn asks to answer a challenge with a code.
	SignIn struct {
		Challenge *backend.Challenge
		Code      string
	}
	// Decline closes a code's prompt, and asks for no other that is waiting.
	Decline struct{}
)

type codePrompt struct {
	frame
	challenge *backend.Challenge
	input     widgets.Input
	checking  bool
	refusal   error
}

// NewCodePrompt asks for a login's one-time code.
func NewCodePrompt(challenge *backend.Challenge) Dialog {
	p := &codePrompt{challenge: challenge, input: widgets.NewInput("", "")}
	p.input.Hidden = true
	return p
}

func (p *codePrompt) Update(msg tea.Msg) tea.Cmd {
	defer p.layOut()
	p.update(msg)
	switch msg := msg.(type) {
	case Failed:
		p.checking, p.refusal = false, msg.Err
	case tea.PasteMsg:
		if !p.checking && !p.input.Update(msg) {
			p.refusal = widgets.ErrNotPasted
		}
	case Key:
		switch code := strings.TrimSpace(p.input.Value()); {
		case key.Matches(msg, keymap.Cancel):
			return ask(Decline{})
		case p.checking:
		case !key.Matches(msg, keymap.Accept):
			p.input.Update(msg.KeyPressMsg)
		case code != "":
			p.checking, p.refusal = true, nil
			p.input.Set("")
			return ask(SignIn{p.challenge, code})
		}
	}
	return nil
}

func (p *codePrompt) layOut() {
	width := p.fitted(68)
	body, foot := pageFor(width), pageFor(width)
	body.Text(p.Muted.Text("Device  "), p.Plain, p.challenge.Device)
	if p.refusal != nil {
		foot.Text(p.lead(failing), p.Plain, capital(p.refusal.Error()))
	}
	if p.checking {
		p.drawWait(foot, "Checking the code…")
	} else {
		foot.Line(p.labelled(p.Accent.Bold().Text("▸ Code  "), &p.input, foot.Width, true))
	}
	p.show(content{
		width: width, edge: themes.Accent, heading: heading{verb: "MFA code for", name: p.challenge.Login}, waiting: p.checking,
		body: body.Lines, foot: foot.Lines, hints: []key.Binding{saying(keymap.Accept, "sign in"), saying(keymap.Cancel, "not now")},
	})
}
