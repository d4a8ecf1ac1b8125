package ack

import (
	"context"
	"errors"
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
	// arn is who STS says that the keys belong to.
	arn *wire.Session[string]
	// programs counts the External commands that have led here.
	programs int
}

// currentLogin is the login that signs calls, which the files may no longer name.
func (c *client) currentLogin() (login, error) {
	if held := c.session.Last(); held != nil {
		return held.login, nil
	}
	return c.options.findLogin()
}

func (c *client) signIn(ctx context.Context) (opened *session, renewAt time.Time, err error) {
	found, err := c.options.findLogin()
	if err != nil {
		return nil, renewAt, err
	}
	opened = &session{login: found, account: found.fingerprint(c.conn.Endpoint), arn: wire.NewSession[string]()}
	opened.keys, err = c.keysThrough(ctx, *opened, found.steps)
	if err != nil {
		return nil, renewAt, found.explain(err)
	}
	if !opened.Expires.IsZero() {
		renewAt = opened.Expires.Add(-renewAhead)
	}
	return opened, renewAt, nil
}

func (c *client) keysThrough(ctx context.Context, from session, steps []profile) (_ keys, err error) {
	for _, step := range steps {
		from.keys, err = c.keysFor(ctx, &from, step)
		if err != nil {
			break
		}
	}
	return from.keys, err
}

// explain makes every lasting failure to get keys a failure of the login.
func (l login) explain(err error) error {
	failure, ok := errors.AsType[*backend.Error](err)
	if !ok {
		return l.withRemedy(l.failure("%v", err))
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
	if (step.Mode == modeProcess || step.Mode == modeURI) && forbidsOutsideKeys() {
		return keys{}, &backend.Error{Kind: backend.KindLogin, Message: offSwitch + " forbids keys from a program or a URI", Remedy: "unset it, or use another profile"}
	}
	switch step.Mode {
	case modeKeys, modeToken:
		return storedKeys(step)
	case modeSSO, modeOAuth:
		return c.signedInKeys(ctx, from.file, step)
	case modeRole:
		own, err := storedKeys(step)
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
		return c.processKeys(ctx, *from, step)
	}
	return keys{}, errors.New("its mode, " + step.Mode + ", is not supported")
}

func storedKeys(step profile) (keys, error) {
	stored := keys{ID: step.KeyID, Secret: step.Secret, Token: step.Token}
	if (step.Mode == modeKeys || step.Mode == modeRole) && !step.keysLent && !strings.HasPrefix(step.KeyID, "STS.") {
		stored.Token = "" // left over from an earlier mode
	}
	if !stored.complete() {
		return keys{}, errors.New("the access key's id or secret is missing")
	}
	return stored, nil
}
