package ops

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"pooldeck/backend"
)

// TaintEdit adds, changes or removes a taint. A removal without an effect
// removes the key's taints of every effect.
type TaintEdit struct {
	backend.Taint
	Remove bool
}

// String gives kubectl's form.
func (e TaintEdit) String() string {
	switch {
	case !e.Remove:
		return e.Taint.String()
	case e.Effect == "":
		return e.Key + "-"
	}
	return e.Key + ":" + string(e.Effect) + "-"
}

// ParseTaints reads edits in kubectl's syntax: key=value:Effect, key:Effect,
// key:Effect- and key-.
func ParseTaints(words []string) ([]TaintEdit, error) {
	return parseEdits("taint", words, func(a, b TaintEdit) bool { return a.SameSlot(b.Taint) }, parseTaint)
}

func parseTaint(word string) (edit TaintEdit, err error) {
	word, edit.Remove = strings.CutSuffix(word, "-")
	pair, effect, hasEffect := strings.Cut(word, ":")
	key, value, _ := strings.Cut(pair, "=")
	edit.Key, edit.Value = strings.TrimSpace(key), strings.TrimSpace(value)
	if hasEffect || !edit.Remove {
		edit.Effect, err = parseEffect(effect)
		if err != nil {
			return edit, err
		}
	}
	if edit.Remove && edit.Key != "" {
		// What a cloud let onto a pool can be removed, valid or not.
		edit.Value = ""
		return edit, nil
	}
	return edit, checkPair(edit.Key, edit.Value)
}

// parseEffect takes the clouds' own spellings too, such as NO_SCHEDULE.
func parseEffect(text string) (backend.Effect, error) {
	const choices = "NoSchedule, PreferNoSchedule or NoExecute"
	text = strings.TrimSpace(text)
	for _, effect := range []backend.Effect{backend.NoSchedule, backend.PreferNoSchedule, backend.NoExecute} {
		if strings.EqualFold(strings.ReplaceAll(text, "_", ""), string(effect)) {
			return effect, nil
		}
	}
	if text == "" {
		return "", fmt.Errorf("it has no effect; write key=value:Effect, with %s", choices)
	}
	return "", fmt.Errorf("%q is not an effect; use %s", shorten(text), choices)
}

func checkPair(key, value string) error {
	const characters = "at most 63 letters, digits, '-', '_' or '.', with a letter or digit at each end"
	switch {
	case key == "":
		return fmt.Errorf("it has no key")
	case len(validation.IsQualifiedName(key)) > 0:
		return fmt.Errorf("the key must be %s, after an optional lower-case prefix such as example.com/", characters)
	case len(validation.IsValidLabelValue(value)) > 0:
		return fmt.Errorf("the value must be %s", characters)
	}
	return nil
}

// editTaints removes first, so that "key-" and "key:NoExecute" change an effect.
func editTaints(taints []backend.Taint, edits []TaintEdit) []backend.Taint {
	after := slices.DeleteFunc(slices.Clone(taints), func(taint backend.Taint) bool {
		return slices.ContainsFunc(edits, func(edit TaintEdit) bool {
			return edit.Remove && edit.Key == taint.Key && (edit.Effect == "" || edit.Effect == taint.Effect)
		})
	})
	for _, edit := range edits {
		if edit.Remove {
			continue
		}
		if i := slices.IndexFunc(after, edit.SameSlot); i >= 0 {
			after[i] = edit.Taint
		} else {
			after = append(after, edit.Taint)
		}
	}
	return after
}

// DiffTaints gives the edits that turn before into after.
func DiffTaints(before, after []backend.Taint) []TaintEdit {
	var edits []TaintEdit
	for _, taint := range after {
		if !slices.Contains(before, taint) {
			edits = append(edits, TaintEdit{Taint: taint})
		}
	}
	for _, taint := range before {
		if !slices.ContainsFunc(after, taint.SameSlot) {
			edits = append(edits, TaintEdit{Taint: backend.Taint{Key: taint.Key, Effect: taint.Effect}, Remove: true})
		}
	}
	return edits
}

// evicting lists the NoExecute taints that are new in after.
func evicting(before, after []backend.Taint) []backend.Taint {
	return slices.DeleteFunc(slices.Clone(after), func(taint backend.Taint) bool {
		return taint.Effect != backend.NoExecute || slices.Contains(before, taint)
	})
}
