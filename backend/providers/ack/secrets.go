package ack

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"pooldeck/backend"
)

// A secret shorter than this is masked only where it stands as a word.
const shortSecret = 6

// scrubber lists the spellings of secrets, longest first.
type scrubber []string

func newScrubber(secrets []string) scrubber {
	var spellings scrubber
	for _, secret := range secrets {
		if secret == "" {
			continue
		}
		inJSON, _ := json.Marshal(secret)
		quoted := strconv.Quote(secret)
		spellings = append(spellings, secret, url.QueryEscape(secret), string(inJSON[1:len(inJSON)-1]), quoted[1:len(quoted)-1])
	}
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(spellings)
}

func (s scrubber) scrub(text string) string {
	for _, secret := range s {
		switch {
		case !strings.Contains(text, secret):
		case len(secret) >= shortSecret || !utf8.ValidString(secret):
			text = strings.ReplaceAll(text, secret, backend.Masked)
		default:
			word := regexp.MustCompile(`(^|\W)` + regexp.QuoteMeta(secret) + `(\W|$)`)
			text = word.ReplaceAllString(text, "${1}"+backend.Masked+"${2}")
		}
	}
	return text
}

// secretKey matches the JSON keys whose values are, or can hold, secrets. A
// cluster's parameters and meta_data carry its add-ons' configuration.
var secretKey = regexp.MustCompile(`(?i)password|secret|token$|user_?data|^parameters$|^meta_data$`)

// maskSecrets changes a decoded JSON value in place.
func maskSecrets(value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			if secretKey.MatchString(key) && len(stringsIn(inner)) > 0 {
				value[key] = backend.Masked
			} else {
				maskSecrets(inner)
			}
		}
	case []any:
		for _, inner := range value {
			maskSecrets(inner)
		}
	}
}

// stringsIn lists the strings, other than empty ones, in a decoded JSON value.
func stringsIn(value any) []string {
	var found []string
	switch value := value.(type) {
	case string:
		if value != "" {
			found = append(found, value)
		}
	case []string:
		for _, inner := range value {
			found = append(found, stringsIn(inner)...)
		}
	case map[string]any:
		for _, inner := range value {
			found = append(found, stringsIn(inner)...)
		}
	case []any:
		for _, inner := range value {
			found = append(found, stringsIn(inner)...)
		}
	}
	return found
}

// bodySecrets lists the password and the scripts in a pool's definition. The
// cloud may quote a script as sent, or one line of it decoded.
func bodySecrets(body object) []string {
	secrets := stringsIn(body.child("scaling_group")["login_password"])
	for _, key := range scriptKeys {
		for _, script := range stringsIn(body.child("kubernetes_config")[key]) {
			secrets = append(secrets, script)
			decoded, _ := base64.StdEncoding.DecodeString(script)
			for line := range strings.Lines(string(decoded)) {
				secrets = append(secrets, strings.TrimSpace(line))
			}
		}
	}
	return secrets
}

var scriptKeys = []string{"user_data", "pre_user_data"}
