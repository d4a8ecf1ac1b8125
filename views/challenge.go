package views

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/internal/term"
)

type (
	// Answer asks to sign in with a code.
	Answer struct {
		Prompt *CodePrompt
		Code   string
	}
	// Decline closes a code's prompt, and asks for no other that is waiting.
	Decline struct{}
)

func (Answer) intent()  {}
func (Decline) intent() {}

// ChallengeOf is the code that a source waits for, or nil.
func ChallengeOf(source fleet.SourceStatus) *backend.Challenge {
	for _, region := range source.Regions {
		if region.Failure != nil && region.Failure.Challenge != nil {
			return region.Failure.Challenge
		}
	}
	return nil
}

// ChallengeFor is the code that the login key asks for from a row of a source.
// It is nil if a source that needs a command comes first.
func (w *World) ChallengeFor(own string) *backend.Challenge {
	for _, source := range append([]fleet.SourceStatus{w.Source(own)}, w.Fleet.Sources...) {
		if challenge := ChallengeOf(source); challenge != nil || failsForLogin(source) {
			return challenge
		}
	}
	return nil
}

// CodePrompt asks for a login's one-time code.
type CodePrompt struct {
	frame
	Challenge *backend.Challenge
	input     term.Input
	checking  bool
	refusal   error
}

// NewCodePrompt makes the dialog.
func NewCodePrompt(challenge *backend.Challenge) *CodePrompt {
	return &CodePrompt{Challenge: challenge, input: term.Input{Hidden: true}}
}

// Refused says why a code was not taken, and asks for another.
func (p *CodePrompt) Refused(err error) { p.checking, p.refusal = false, err }

// Key implements [Dialog].
func (p *CodePrompt) Key(key tea.KeyPressMsg) Intent {
	switch code := strings.TrimSpace(p.input.Value()); {
	case key.String() == "esc":
		return Decline{}
	case p.checking:
	case key.String() != "enter":
		p.input.Key(key)
	case code != "":
		p.checking, p.refusal = true, nil
		p.input.Set("")
		return Answer{Prompt: p, Code: code}
	}
	return nil
}

// Paste implements [Dialog].
func (p *CodePrompt) Paste(text string) {
	if !p.checking {
		p.input.Paste(text)
	}
}

// View implements [Dialog].
func (p *CodePrompt) View(width, height int) []term.Line {
	width = dialogWidth(68, width)
	body, foot := pageFor(width), pageFor(width)
	body.Text(term.Muted.Line("Device  "), term.Plain, p.Challenge.Device)
	if p.refusal != nil {
		foot.Text(failing.lead(), term.Plain, capital(p.refusal.Error()))
	}
	if label := term.Accent.Bold().Line("▸ Code  "); p.checking {
		foot.Hang(busy.lead(), term.Plain.Span("Checking the code…"))
	} else {
		foot.Lines = append(foot.Lines, label.With(p.input.View(foot.Width-label.Width(), true)...))
	}
	return p.draw(content{
		edge: term.Accent, heading: heading{verb: "MFA code for", subject: title(p.Challenge.Login)},
		body: body.Lines, foot: foot.Lines, hints: []hint{{"enter", "sign in"}, {"esc", "not now"}},
	}, width, height)
}
