package ops

import (
	"slices"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/store"
)

// Matches reports whether an operation passes a filter.
func Matches(match filter.Filter, o *store.Operation) bool { return MatchesWith(match, o) }

// MatchesWith is [Matches] where plain text is also sought in some texts.
func MatchesWith(match filter.Filter, o *store.Operation, texts ...string) bool {
	pool := backend.Pool{Ref: o.Ref, Spec: o.After, Provider: o.Provider}
	return match.Match(&pool, append(texts, string(o.Action), string(o.Outcome), o.Actor, o.Batch, o.Reason)...)
}

// CheckFilter finds the slips in a filter of the journal, which outlives a source's place in the config.
func CheckFilter(match filter.Filter, journal []*store.Operation, configured []string, matches func(filter.Filter, *store.Operation) bool) error {
	sources := slices.Clone(configured)
	for _, operation := range journal {
		if !slices.Contains(sources, operation.Ref.Source) {
			sources = append(sources, operation.Ref.Source)
		}
	}
	return match.Check(filter.Scope{Sources: sources, Lacks: filter.NotOfOperations, Any: func(word filter.Filter) bool {
		return slices.ContainsFunc(journal, func(o *store.Operation) bool { return matches(word, o) })
	}})
}
