package crossplane

import (
	"maps"
	"slices"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/internal/kubeauth"
)

// These kinds have no secret fields, but people put secrets in tags and
// annotations, and errors quote requests.
var secretWords = []string{"password", "passwd", "secret", "token", "credential", "apikey", "api-key", "api_key"}

func isSecretKey(key string) bool {
	key = strings.ToLower(key)
	return slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(key, word) })
}

func maskValues(values map[string]string) map[string]string {
	masked := maps.Clone(values)
	for key := range masked {
		if isSecretKey(key) {
			masked[key] = backend.Masked
		}
	}
	return masked
}

// maskDocument changes a decoded object in place.
func maskDocument(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			maskDocument(item)
		}
	case map[string]any:
		for name, inner := range value {
			if pairs, ok := inner.(map[string]any); ok && (name == "tags" || name == "tagsAll" || name == "annotations") {
				maskPairs(pairs)
			} else if message, ok := inner.(string); ok && name == "message" {
				value[name] = kubeauth.Mask(message)
			} else {
				maskDocument(inner)
			}
		}
	}
}

func maskPairs(pairs map[string]any) {
	for key := range pairs {
		// kubectl's annotation repeats the whole manifest, tags and all.
		if isSecretKey(key) && key != tokenKey || key == "kubectl.kubernetes.io/last-applied-configuration" {
			pairs[key] = backend.Masked
		}
	}
}
