package cli

import (
	"context"
	"fmt"
	"io"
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

// readHidden gives "" if the command is interrupted. Echo is off before the question shows.
func (p *program) readHidden(ctx context.Context, question string) string {
	before, err := term.MakeRaw(int(p.stdin.Fd()))
	if err != nil {
		return ""
	}
	defer func() { _ = term.Restore(int(p.stdin.Fd()), before) }()
	typed := make(chan string, 1)
	go func() {
		text, err := term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{p.stdin, p.stderr}, "").ReadPassword(question)
		if err != nil {
			p.interrupt() // in raw mode ctrl+c is no signal
		}
		typed <- text
	}()
	select {
	case text := <-typed:
		if ctx.Err() == nil {
			return text
		}
	case <-ctx.Done():
	}
	fmt.Fprint(p.stderr, "\r\n")
	return ""
}

// askCodesForUnfinished asks for the codes that watching earlier runs' operations will need.
func (s *session) askCodesForUnfinished(ctx context.Context) {
	unfinished, _ := s.store.Operations(store.Query{Unfinished: true}) // whoever needs the journal reports its faults
	for _, operation := range unfinished {
		s.fleet.AskForCode(ctx, operation.Ref.Source)
	}
}
