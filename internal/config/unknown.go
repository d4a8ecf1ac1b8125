package config

import (
	"fmt"
	"regexp"
	"strings"

	"pooldeck/backend"
)

var (
	// Tokens and secret keys are longer than this, or hold other characters.
	harmlessKey = regexp.MustCompile(`^(\pL[\pL_ -]{0,19}\d{0,2}[\pL_-]{0,4}|<<)$`)
	secretKey   = regexp.MustCompile(`(?i)secret|passw|access.?key|api.?key|token$`)
)

// quoteKey names a key, unless it could be a secret pasted in a key's place.
func quoteKey(name string) string {
	name, _, _ = strings.Cut(name, ":")
	if harmlessKey.MatchString(name) {
		return fmt.Sprintf("the key %q", name)
	}
	return "a key"
}

func remedyForKey(name string, keys []key) string {
	if strings.Contains(name, ":") {
		return "put a space after its colon"
	}
	if secretKey.MatchString(name) {
		return "the config holds no secrets: remove it, and name a profile, file or variable that has them"
	}
	names := make([]string, len(keys))
	for i, known := range keys {
		names[i] = known.name
	}
	if near := backend.Nearest(name, names); near != "" {
		return "did you mean " + near + "?"
	}
	return "the keys here are " + strings.Join(names, ", ")
}
