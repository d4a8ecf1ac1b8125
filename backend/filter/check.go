package filter

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"pooldeck/backend"
)

// Scope is what a filter is used on.
type Scope struct {
	Sources []string
	// Lacks names the fields that these rows never have.
	Lacks []string
	// Any reports whether some row passes a filter.
	Any func(Filter) bool
	// Partial is true if there may be rows that Any has not seen.
	Partial bool
}

// The fields that rows other than pools lack.
var (
	NotOfClusters   = []string{"taint"}
	NotOfOperations = []string{"health", "state"}
	NotOfSources    = []string{"region", "cluster", "health", "state", "taint"}
)

// FieldError is a word that takes something for a field that is none.
type FieldError string

func (e FieldError) Error() string { return string(e) }

// Check finds the slips that only the rows can show. Each would match nothing,
// which passes for "all is well", or, negated, everything.
func (f Filter) Check(scope Scope) error {
	for _, term := range f.terms {
		switch {
		// A listing that is shared between configs may rule out a source that this one lacks.
		case term.namesNone(scope.Sources) && (!term.negated || backend.Nearest(term.value.pattern, scope.Sources) != ""):
			return term.noSuchSource(scope.Sources)
		case slices.Contains(scope.Lacks, string(term.field)):
			return FieldError(fmt.Sprintf("%s: these rows have no %s; try plain text", term.word, term.field))
		}
		if err := term.checkField(scope); err != nil {
			return err
		}
	}
	return nil
}

// CheckSources is for a write, which must not go on without a source that it meant to spare.
func (f Filter) CheckSources(sources []string) error {
	if i := slices.IndexFunc(f.terms, func(t term) bool { return t.namesNone(sources) }); i >= 0 {
		return f.terms[i].noSuchSource(sources)
	}
	return nil
}

func (t term) namesNone(sources []string) bool {
	return t.field == fieldSource && !slices.ContainsFunc(sources, t.value.matches)
}

func (t term) noSuchSource(sources []string) error {
	return fmt.Errorf("there is no source named %s; %s", t.value.pattern, choose(t.value.pattern, "sources", sources))
}

func choose(typed, plural string, names []string) string {
	if near := backend.Nearest(typed, names); near != "" {
		return "did you mean " + near + "?"
	} else if len(names) == 0 {
		return "there are no " + plural
	}
	return "the " + plural + " are " + strings.Join(names, ", ")
}

// checkField lets a word that looks like a field pass if some row has it as
// text, or as a key: names and tags may hold colons too.
func (t term) checkField(scope Scope) error {
	name, _, hasColon := strings.Cut(t.body(), ":")
	meant, probe := t.meant(), t
	probe.negated = false
	if t.field == labelOrTag {
		probe.value = newGlob("*")
	}
	startsAsField := t.field == plainText && hasColon && strings.IndexFunc(name, unicode.IsLetter) == 0
	switch {
	// A negated word may rule out a pool that has since been deleted.
	case meant == "" && (!startsAsField || scope.Partial || t.negated), scope.Any(Filter{[]term{probe}}):
		return nil
	case meant == "":
		return FieldError(fmt.Sprintf("%s matches no text, and %s is no field; the fields are %s", t.body(), name, fieldList()))
	case !hasColon:
		return FieldError(fmt.Sprintf("there is no label or tag named %s; did you mean %s?", t.key.pattern, meant))
	}
	return FieldError(fmt.Sprintf("there is no field named %s; did you mean %s?", name, meant))
}

func (t term) body() string { return strings.TrimPrefix(t.word, "!") }

// meant is the word that t is probably a slip for, or "".
func (t term) meant() string {
	not := strings.TrimSuffix(t.word, t.body())
	name, rest, hasColon := strings.Cut(t.body(), ":")
	if !hasColon {
		name = t.key.pattern
	}
	name = strings.ToLower(name)
	near := backend.Nearest(name, fields)
	switch {
	case t.field == plainText && hasColon && near != "" && (!t.negated || near.takes(rest)):
		return not + string(near) + ":" + rest
	case t.field != labelOrTag:
	case !hasColon && vocabulary[near] != nil && near.takes(t.value.pattern):
		return not + string(near) + ":" + t.value.pattern
	case !hasColon || strings.Contains(name, "="):
	case near == fieldTaint, vocabulary[near] != nil && near.takes(strings.TrimPrefix(t.key.pattern, name+":")):
		return not + string(near) + ":" + rest
	case slices.Contains([]string{"label", "tag"}, strings.TrimSuffix(name, "s")):
		return not + rest
	}
	return ""
}

func (f field) takes(value string) bool {
	return vocabulary[f] == nil || slices.Contains(vocabulary[f], strings.ToLower(value))
}
