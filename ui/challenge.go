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
	for _, source := range m.world.Fleet.Sources {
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
	if own := m.world.Source(subject.Ref.Source); m.current == keymap.Sources && views.LoginCommand(own, nil) != nil {
		return views.ChallengeOf(own)
	}
	return m.world.ChallengeFor(subject.Ref.Source)
}

func (m *model) decline() {
	m.close(m.dialog())
	for _, source := range m.world.Fleet.Sources {
		m.offered[views.ChallengeOf(source)] = true
	}
}

func (m *model) answer(intent views.Answer) tea.Cmd {
	prompt := intent.Prompt
	// A code works once, so its check goes on even if the prompt is closed.
	return func() tea.Msg {
		err := prompt.Challenge.Answer(m.ctx, intent.Code)
		return news(func() tea.Cmd {
			switch {
			case err != nil && m.level(prompt) < 0:
				return m.say(views.Bad, err.Error())
			case err != nil:
				prompt.Refused(err)
				return nil
			}
			m.close(prompt)
			m.options.Fleet.Refresh("")
			m.forgetPane()
			return m.say(views.Good, "signed in with "+prompt.Challenge.Login)
		})
	}
}
