package config

import (
	"errors"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Notify is where the end of each batch is posted. The zero Notify posts nowhere.
type Notify struct {
	// URLEnv names the variable that holds the webhook's URL.
	URLEnv string
}

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,127}$`)

const urlIsSecret = "the webhook's URL is a secret, so export it, and write `notify: {urlEnv: POOLDECK_WEBHOOK}`"

func notifyKeys(n *Notify) []key {
	return []key{{
		"urlEnv", matching(&n.URLEnv, variableName, "must be the name of an environment variable, without $; "+urlIsSecret), nil,
		"The environment variable that holds the URL of a Slack or Mattermost incoming webhook.",
	}}
}

func (r *reader) notify(into *Notify) value {
	return value{schema{Ref: "#/definitions/notify"}, func(node *yaml.Node) error {
		if node.Kind != yaml.MappingNode || r.readKeys(r.entries(node, "notify", strings.ToLower), "notify", notifyKeys(into))["urlEnv"] == nil {
			return errors.New("needs urlEnv; " + urlIsSecret)
		}
		return nil
	}}
}
