package ack

import (
	"context"
	"encoding/json"
	"net/http"
	"time"
)

// Identity asks once for each sign-in, and makes one try, since a write may be waiting.
func (p *provider) Identity(ctx context.Context) (string, error) {
	caller, err := p.session.Get(ctx, p.signIn)
	if err != nil {
		return "", err
	}
	arn, err := caller.arn.Get(ctx, func(ctx context.Context) (_ *string, never time.Time, _ error) {
		step := caller.steps[len(caller.steps)-1]
		ask := call{service: p.options.stsFor(step), action: "GetCallerIdentity", region: step.STSRegion, method: http.MethodGet}
		answer, err := p.sendAs(ctx, caller, ask)
		if err != nil {
			return nil, never, err
		}
		var reply struct{ Arn string }
		if json.Unmarshal(answer.Body, &reply) != nil || reply.Arn == "" {
			return nil, never, ask.unreadable()
		}
		return &reply.Arn, never, nil
	})
	if err != nil {
		return "", err
	}
	return *arn, nil
}
