package nubes

import (
	"context"
	"errors"

	"pooldeck/backend"
	"pooldeck/backend/internal/mask"
)

// secrets are the values of the instance's environment. Masking the shortest, such as a port, would garble every message.
func (in *instance) secrets() (values []string) {
	for _, raw := range in.params().object(envParam) {
		if value := string(textOf(raw)); len(value) >= mask.ShortSecret {
			values = append(values, value)
		}
	}
	return values
}

type secretsKey struct{}

// hidingSecrets marks calls whose refusal may quote the instance's environment. It must be
// known when the refusal is first masked, or a pattern would hide only a part of a value.
func (in *instance) hidingSecrets(ctx context.Context) context.Context {
	return context.WithValue(ctx, secretsKey{}, in)
}

func secretsIn(ctx context.Context) []string {
	if in, ok := ctx.Value(secretsKey{}).(*instance); ok {
		return in.secrets()
	}
	return nil
}

// conceal masks a text from Nubes, whose errors quote the parameters, and bounds its length.
func (in *instance) conceal(message string) string {
	letters := []rune(mask.Text(message, in.secrets()...))
	// A log's cause is at its end.
	if len(letters) > mostMessage {
		return "…" + string(letters[len(letters)-mostMessage:])
	}
	return string(letters)
}

func (in *instance) concealError(err error) error {
	failure, ok := errors.AsType[*backend.Error](err)
	if !ok {
		return err
	}
	hidden := *failure
	hidden.Message = in.conceal(failure.Message)
	return &hidden
}
