package cli

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"golang.org/x/term"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/store"
)

const codeTries = 3

// asker puts each challenge to the user once, however many reads meet it.
func (p *program) asker() fleet.Asker {
	var turn sync.Mutex
	answered := map[*backend.Challenge]bool{}
	return func(ctx context.Context, challenge *backend.Challenge) bool {
		turn.Lock()
		defer turn.Unlock()
		if _, asked := answered[challenge]; !asked {
			answered[challenge] = p.askForCode(ctx, challenge)
		}
		return answered[challenge]
	}
}

func (p *program) askForCode(ctx context.Context, challenge *backend.Challenge) bool {
	for try := 0; try < codeTries && ctx.Err() == nil; try++ {
		if try == 0 {
			p.say("%s uses the MFA device %s.", challenge.Login, challenge.Device)
		}
		code := p.readHidden(ctx, "Code (hidden; enter alone skips): ")
		if strings.TrimSpace(code) == "" {
			break
		}
		err := challenge.Answer(ctx, code)
		if err == nil {
			return true
		}
		p.say("Not signed in: %v.", err)
	}
	return false
}

// readHidden gives "" if ctx ends first, and leaves the terminal's echo as it was.
func (p *program) readHidden(ctx context.Context, question string) string {
	terminal := int(p.stdin.Fd())
	before, err := term.GetState(terminal)
	if err != nil {
		return ""
	}
	fmt.Fprint(p.stderr, question)
	defer p.say("")
	typed := make(chan []byte, 1)
	go func() {
		text, _ := term.ReadPassword(terminal) // no answer is a skip
		typed <- text
	}()
	select {
	case text := <-typed:
		return string(text)
	case <-ctx.Done():
		_ = term.Restore(terminal, before)
		return ""
	}
}

// admitUnfinished asks for the codes that watching earlier runs' operations will need.
func (s *session) admitUnfinished(ctx context.Context) {
	unfinished, _ := s.store.Operations(store.Query{Unfinished: true}) // whoever needs the journal reports its faults
	for _, operation := range unfinished {
		s.fleet.Admit(ctx, operation.Ref.Source)
	}
}
