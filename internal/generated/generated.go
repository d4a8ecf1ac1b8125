// Package generated keeps the docs that are made from code in step with it.
package generated

import (
	"os"
	"testing"
)

// Updating reports whether this run is to rewrite generated files.
func Updating() bool { return os.Getenv("UPDATE_DOCS") != "" }

// Check fails if the file at path is not text. Under `make docs` it rewrites it.
func Check(t *testing.T, path, text string) {
	t.Helper()
	if Updating() {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if kept, err := os.ReadFile(path); err != nil || string(kept) != text {
		t.Errorf("%s is out of date (%v); run make docs", path, err)
	}
}
