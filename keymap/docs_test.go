package keymap

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"pooldeck/internal/generated"
)

const (
	page       = "../docs/keys.md"
	tablesFrom = "<!-- From here to the next comment: make docs -->\n"
	tablesTo   = "\n<!-- End of the generated part. -->\n"
)

func TestDocsListEveryBinding(t *testing.T) {
	var tables strings.Builder
	group := ""
	for _, binding := range defaults() {
		if binding.Group != group {
			group = binding.Group
			fmt.Fprintf(&tables, "\n## %s\n\n| Keys | Action | |\n|---|---|---|\n", group)
		}
		keys := "palette only"
		if len(binding.Keys()) > 0 {
			keys = "`" + strings.Join(binding.Keys(), "` `") + "`"
		}
		fmt.Fprintf(&tables, "| %s | `%s` | %s |\n", keys, binding.Action, binding.Help().Desc)
	}
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(text), tablesFrom)
	_, after, found := strings.Cut(rest, tablesTo)
	if !found {
		t.Fatal("docs/keys.md has lost the comments round its tables")
	}
	generated.Check(t, page, before+tablesFrom+tables.String()+tablesTo+after)
}
