package sim

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Find is the first item that matches, or the zero value.
func Find[T any](items []T, matches func(T) bool) (found T) {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return found
}

// Count is how many items match.
func Count[T any](items []T, matches func(T) bool) (count int) {
	for _, item := range items {
		if matches(item) {
			count++
		}
	}
	return count
}

// Page is up to size items from start on.
func Page[T any](items []T, start, size int) []T {
	return items[min(start, len(items)):min(start+size, len(items))]
}

// JSON encodes a value of a cloud's own making, which cannot fail.
func JSON(value any) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}

// WriteJSON keeps a Content-Type that has been set.
func WriteJSON(w http.ResponseWriter, status int, value any) {
	if w.Header().Get("Content-Type") == "" {
		w.Header().Set("Content-Type", "application/json")
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value)
}

// WritePage answers with HTML, as what stands before a cloud does.
func WritePage(w http.ResponseWriter, status int, page string) {
	w.Header().Set("Content-Type", "text/html")
	w.WriteHeader(status)
	_, _ = w.Write([]byte(page))
}

// WriteFile writes a login, and returns its path.
func WriteFile(dir, name string, text []byte) (string, error) {
	path := filepath.Join(dir, name)
	return path, os.WriteFile(path, text, 0o600)
}

// SpellTaint gives the form that [Pool] has.
func SpellTaint(key, value, effect string) string {
	return strings.TrimSuffix(key+"="+value, "=") + ":" + effect
}

// SplitTaint undoes [SpellTaint].
func SplitTaint(text string) (key, value, effect string) {
	pair, effect, _ := strings.Cut(text, ":")
	key, value, _ = strings.Cut(pair, "=")
	return key, value, effect
}
