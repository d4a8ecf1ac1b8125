package ack

import (
	"context"
	"encoding/json"
	"errors"
	"os/exec"
	"strings"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

// renewAhead leaves time for a signed call to wait at its gate.
const renewAhead = 3 * time.Minute

// keys sign calls. The field names are those of STS and instance metadata.
type keys struct {
	ID      string  `json:"AccessKeyId"`
	Secret  string  `json:"AccessKeySecret"`
	Token   string  `json:"SecurityToken"`
	Expires instant `json:"Expiration"`
}

func (k keys) complete() bool { return k.ID != "" && k.Secret != "" }

// session is a login with the keys that it led to.
type session struct {
	login
	keys
	account string
}

func (s *session) fresh() bool {
	return s != nil && (s.Expires.IsZero() || time.Until(s.Expires.Time) > renewAhead)
}

// currentLogin is the login that signs calls, which the files may no longer name.
func (c *client) currentLogin() (login, error) {
	if held := c.session.Load(); held != nil {
		return held.login, nil
	}
	return c.options.findLogin()
}

func (c *client) signIn(ctx context.Context) (*session, error) {
	if held := c.session.Load(); held.fresh() {
		return held, nil
	}
	select {
	case c.signingIn <- struct{}{}:
		defer func() { <-c.signingIn }()
	case <-ctx.Done():
		return nil, wire.Unanswered(ctx.Err(), false)
	}
	if held := c.session.Load(); held.fresh() {
		return held, nil
	}
	found, err := c.options.findLogin()
	if err != nil {
		return nil, err
	}
	opened := &session{login: found, account: found.fingerprint(c.conn.Endpoint)}
	for _, step := range found.steps {
		if opened.keys, err = c.keysFor(ctx, opened, step); err != nil {
			return nil, found.explain(err)
		}
	}
	c.session.Store(opened)
	return opened, nil
}

// explain makes every lasting failure to get keys a failure of the login.
func (l login) explain(err error) error {
	failure, ok := errors.AsType[*backend.Error](err)
	if !ok {
		return l.mendable(l.failure("%v", err))
	}
	explained := *failure
	explained.Message = l.label + ": " + failure.Message
	if failure.Kind != backend.KindUnreachable && failure.Kind != backend.KindThrottled {
		explained.Kind = backend.KindLogin
	}
	return &explained
}

// keysFor takes one step of a login; from holds the keys of the step before.
func (c *client) keysFor(ctx context.Context, from *session, step profile) (keys, error) {
	switch step.Mode {
	case modeKeys, modeToken, modeSSO, modeOAuth:
		return storedKeys(step)
	case modeRole:
		own, err := storedKeys(profile{KeyID: step.KeyID, Secret: step.Secret})
		if err != nil {
			return keys{}, err
		}
		return c.assumeRole(ctx, &session{login: from.login, keys: own, account: from.account}, step)
	case modeChained:
		return c.assumeRole(ctx, from, step)
	case modeOIDC:
		return c.assumeRoleWithOIDC(ctx, from, step)
	case modeInstance:
		return c.instanceKeys(ctx, step.InstanceRole)
	case modeURI:
		return c.servedKeys(ctx, step.URI, nil)
	case modeProcess:
		return processKeys(ctx, step.Process)
	}
	return keys{}, errors.New("its mode, " + step.Mode + ", is not supported")
}

// storedKeys also serves CloudSSO and OAuth profiles, in which the CLI keeps
// the temporary keys of its last session.
func storedKeys(step profile) (keys, error) {
	stored := keys{ID: step.KeyID, Secret: step.Secret, Token: step.Token}
	if step.Mode == modeKeys && step.Name != "" {
		stored.Token = "" // left over from an earlier mode
	}
	if step.Mode == modeSSO || step.Mode == modeOAuth {
		stored.Expires.Time = time.Unix(step.TokenExpires, 0)
		if time.Now().After(stored.Expires.Time) {
			return keys{}, errors.New("the session has expired")
		}
	}
	if !stored.complete() {
		return keys{}, errors.New("the access key's id or secret is missing")
	}
	return stored, nil
}

// processKeys runs a profile's command as the CLI does: split at spaces, with no shell.
func processKeys(ctx context.Context, command string) (keys, error) {
	words := strings.Fields(command)
	if len(words) == 0 {
		return keys{}, errors.New("process_command is empty")
	}
	ctx, cancel := context.WithTimeout(ctx, wire.CallTimeout)
	defer cancel()
	process := exec.CommandContext(ctx, words[0], words[1:]...)
	process.WaitDelay = time.Second
	output, err := process.Output()
	if err != nil {
		return keys{}, errors.New("process_command failed: " + err.Error())
	}
	var printed profile
	if json.Unmarshal(output, &printed) != nil {
		return keys{}, errors.New("process_command did not print a JSON profile")
	}
	return storedKeys(profile{KeyID: printed.KeyID, Secret: printed.Secret, Token: printed.Token})
}
