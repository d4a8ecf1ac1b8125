package views

import (
	"cmp"
	"regexp"
	"strings"

	tea "charm.land/bubbletea/v2"
)

// Save writes a new file.
type Save struct{ Path, Text string }

var notInFileName = regexp.MustCompile(`[^\pL\pN_-]+`)

// NewSaveForm asks where to save a document.
func NewSaveForm(document SaveAs) *Form {
	name, ending := notInFileName.ReplaceAllString(cmp.Or(document.Ref.Pool, document.Ref.Cluster), "-"), ".yaml"
	switch {
	case document.Note != "":
		name, ending = strings.Trim(name+"-"+notInFileName.ReplaceAllString(strings.ToLower(document.Note), "-"), "-"), ".md"
	case strings.HasPrefix(document.Text, "{"):
		ending = ".json"
	}
	path := textField("File", name+ending, "An existing file is never replaced.")
	form := newForm(headingAt("Save", document.Ref.Address), "save", path)
	form.check = func(*Env, *Page) (tea.Msg, error) { return Save{path.value(), document.Text}, path.required() }
	return form
}
