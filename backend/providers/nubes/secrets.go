package nubes

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"pooldeck/backend"
)

// Masking shorter values, such as a port, would garble every message.
const shortestSecret = 5

var (
	loginInURL = regexp.MustCompile(`(://)[^\s/"]+@|(?i)([?&][a-z_]*(?:token|key|password)=)[^\s&"\\]+`)
	secretName = regexp.MustCompile(`(?i)passw|secret|token|kubeconfig|private.?key`)
)

func hideLogins(text string) string {
	return loginInURL.ReplaceAllStringFunc(text, func(found string) string {
		if strings.HasPrefix(found, "://") {
			return "://" + backend.Masked + "@"
		}
		return found[:strings.Index(found, "=")+1] + backend.Masked
	})
}

// conceal takes the instance's environment out of a text from Nubes, whose
// errors quote the parameters, and bounds its length.
func (in *instance) conceal(message string) string {
	var secrets []string
	for _, raw := range in.params().object(envParam) {
		if value := string(textOf(raw)); len(value) >= shortestSecret {
			secrets = append(secrets, value, strings.Trim(string(encode(value)), `"`))
		}
	}
	// One value may be part of another.
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		message = strings.ReplaceAll(message, secret, backend.Masked)
	}
	// A log's cause is at its end.
	letters := []rune(hideLogins(message))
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

func (in *instance) document() ([]byte, error) {
	var indented bytes.Buffer
	err := json.Indent(&indented, encode(in.masked("", in.raw)), "", "  ")
	return indented.Bytes(), err
}

// masked also opens strings that hold JSON, which may hide an environment.
func (in *instance) masked(name string, raw json.RawMessage) any {
	value := textOf(raw)
	var object map[string]json.RawMessage
	var list []json.RawMessage
	switch isEnv := text(name).is(envParam); {
	case value == "":
		return raw
	case json.Unmarshal([]byte(value), &object) == nil && !secretName.MatchString(name):
		shown := map[string]any{}
		for key, inner := range object {
			if shown[key] = backend.Masked; !isEnv {
				shown[key] = in.masked(key, inner)
			}
		}
		return shown
	case isEnv || secretName.MatchString(name):
		return backend.Masked
	case json.Unmarshal([]byte(value), &list) == nil:
		shown := make([]any, len(list))
		for i, item := range list {
			shown[i] = in.masked(name, item)
		}
		return shown
	case raw[0] == '"':
		return in.conceal(string(value))
	}
	return raw
}
