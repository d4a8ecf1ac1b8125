package ui

import (
	tea "charm.land/bubbletea/v2"

	"pooldeck/backend"
	"pooldeck/keymap"
	"pooldeck/views"
)

// offerChallenge opens each challenge's prompt once, when no keys are being typed into anything else.
func (m *model) offerChallenge() {
	if m.dialog() != nil || m.screen().Typing() {
		return
	}
	for _, source := range m.sources() {
		if challenge := views.ChallengeOf(source); challenge != nil && !m.offered[challenge] {
			m.askForCode(challenge)
			return
		}
	}
}

func (m *model) askForCode(challenge *backend.Challenge) {
	m.offered[challenge] = true
	m.open(views.NewCodePrompt(challenge))
}

// challengeFor is what the login key asks for, or nil. On Sources the cursor's own command comes first.
func (m *model) challengeFor(subject views.Subject) *backend.Challenge {
	if own := m.sources().Named(subject.Ref.Source); m.current == keymap.Sources && views.LoginCommand(own, nil) != nil {
		return views.ChallengeOf(own)
	}
	return m.sources().ChallengeFor(subject.Ref.Source)
}

func (m *model) decline() {
	m.close(m.dialog())
	for _, source := range m.sources() {
		m.offered[views.ChallengeOf(source)] = true
	}
}

func (m *model) signIn(asked views.SignIn) tea.Cmd {
	id := m.dialog().id
	// A code works once, so its check goes on even if the prompt is closed.
	return func() tea.Msg {
		err := asked.Challenge.Answer(m.ctx, asked.Code)
		return dialogDone{id: id, err: err, success: "signed in with " + asked.Challenge.Login, signedIn: true}
	}
}
