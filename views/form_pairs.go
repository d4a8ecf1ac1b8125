package views

import (
	"slices"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/ops"
	"pooldeck/themes"
)

// editor is how taints or labels are written, in kubectl's syntax.
type editor struct {
	verb, example, help string
	// present are a pool's own: each as its word, then the word that removes it.
	present func(*backend.Pool) [][2]string
	// removal is the word that would remove what a word sets, or "".
	removal func(word string) string
	parse   func(words []string) (ops.Request, error)
}

func taintRemoval(taint backend.Taint) string {
	return ops.TaintEdit{Taint: taint, Remove: true}.String()
}

// NewTaintsForm adds, changes and removes taints.
func NewTaintsForm(targets Targets) *Form {
	return editorForm(targets, editor{
		verb: "Taint", example: "key=value:NoSchedule",
		help: "Effects: NoSchedule, PreferNoSchedule, NoExecute. key- removes one.",
		present: func(pool *backend.Pool) (words [][2]string) {
			for _, taint := range pool.Taints {
				words = append(words, [2]string{taint.String(), taintRemoval(taint)})
			}
			return words
		},
		removal: func(word string) string {
			if edits, err := ops.ParseTaints([]string{word}); err == nil {
				return taintRemoval(edits[0].Taint)
			}
			return ""
		},
		parse: func(words []string) (ops.Request, error) {
			edits, err := ops.ParseTaints(words)
			return ops.Request{Action: backend.SetTaints, Taints: edits}, err
		},
	})
}

// NewLabelsForm adds, changes and removes labels.
func NewLabelsForm(targets Targets) *Form {
	return editorForm(targets, editor{
		verb: "Label", example: "key=value", help: "Spaces go between several. key- removes one.",
		present: func(pool *backend.Pool) (words [][2]string) {
			for _, label := range sectionOf("", pool.Labels).Fields {
				words = append(words, [2]string{label.Name + "=" + label.Value, label.Name + "-"})
			}
			return words
		},
		removal: func(word string) string {
			key, _, _ := strings.Cut(word, "=")
			return key + "-"
		},
		parse: func(words []string) (ops.Request, error) {
			edits, err := ops.ParseLabels(words)
			return ops.Request{Action: backend.SetLabels, Pairs: edits}, err
		},
	})
}

// editorForm has a field for each of a single pool's own, and one for more.
func editorForm(targets Targets, e editor) *Form {
	var present [][2]string
	if pool := targets.Single(); pool != nil {
		present = e.present(pool)
	}
	var fields []*field
	for _, own := range present {
		field := textField("Has", own[0], "Edit it to change it. ctrl+u empties it, which removes it.")
		field.about, field.input.Placeholder = own[1], "remove "+own[0]
		fields = append(fields, field)
	}
	more := textField("Add", "", e.help)
	more.input.Placeholder = e.example
	form := changeForm(e.verb, targets, append(fields, more), func() (ops.Request, error) {
		words, removals := more.list(), []string(nil)
		for i, field := range fields {
			field.note = note{}
			if field.value() != strings.TrimSpace(present[i][0]) {
				words, removals = append(words, field.list()...), append(removals, present[i][1])
				field.note = note{themes.Warning, "changed"}
			}
		}
		removals = slices.DeleteFunc(removals, func(removal string) bool {
			return slices.ContainsFunc(words, func(word string) bool { return e.removal(word) == removal })
		})
		if len(words)+len(removals) == 0 {
			return ops.Request{}, noChange
		}
		return e.parse(append(removals, words...))
	})
	if pool := targets.Single(); pool != nil && pool.Rules.Controlled {
		form.above = func(e *Env, page *Page) {
			page.Hang(e.lead(warning), e.Plain.Text("A change replaces every node. The plan says at what pace."))
		}
	}
	form.focusOn(more)
	return form
}
