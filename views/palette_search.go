package views

import (
	"slices"
	"strings"

	"github.com/sahilm/fuzzy"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/keymap"
)

// Past this many clusters and pools, it is quicker to type another letter.
const placesOffered = 100

// paletteEntry is a command or, without one, a cluster or pool to go to.
type paletteEntry struct {
	command *keymap.Binding
	place   backend.Ref
	state   state
}

// findEntries lets a whole name of a cluster or pool outrank only a command that is matched loosely.
// Part of a name outranks none, so what runs a command does not change as pools come and go.
func findEntries(typed string, commands []keymap.Binding, snapshot *fleet.Snapshot) []paletteEntry {
	query := strings.ToLower(strings.TrimSpace(typed))
	named, loose := findCommands(query, commands)
	if query == "" || snapshot == nil {
		return slices.Concat(named, loose)
	}
	search := placeSearch{query: query, words: strings.Fields(query)}
	for _, cluster := range snapshot.Clusters {
		search.try(cluster.Ref, cluster.Cluster, condition(cluster.Health, cluster.State, cluster.Status))
	}
	for _, pool := range snapshot.Pools {
		search.try(pool.Ref, pool.Name(), condition(pool.Health, pool.State, pool.Status))
	}
	return slices.Concat(named, search.exact, loose, search.starting, search.containing)
}

// findCommands ranks the exact name first, then names that start so. Loose matches are
// commands that have every word in their name or help, and last the names that match fuzzily.
func findCommands(query string, commands []keymap.Binding) (named, loose []paletteEntry) {
	var exact, starting, others []paletteEntry
	for i, command := range commands {
		name, entry := string(command.Action), paletteEntry{command: &commands[i]}
		absent := func(word string) bool { return !strings.Contains(name+" "+strings.ToLower(command.Help().Desc), word) }
		switch {
		case name == query:
			exact = append(exact, entry)
		case strings.HasPrefix(name, query):
			starting = append(starting, entry)
		case !slices.ContainsFunc(strings.Fields(query), absent):
			loose = append(loose, entry)
		default:
			others = append(others, entry)
		}
	}
	for _, match := range fuzzy.Find(query, backend.Map(others, func(entry paletteEntry) string { return string(entry.command.Action) })) {
		loose = append(loose, others[match.Index])
	}
	return append(exact, starting...), loose
}

// placeSearch gathers the clusters and pools that a query finds.
type placeSearch struct {
	query                       string
	words                       []string
	exact, starting, containing []paletteEntry
}

// try takes the end of an address, such as shop/gpu, for a name too. The name given is without the prefix of a kind.
func (s *placeSearch) try(ref backend.Ref, name string, now state) {
	name = strings.ToLower(name)
	address := name
	// Only a query of several parts is sought in the address, which is slow to spell for every pool.
	if strings.ContainsAny(s.query, " /:") {
		bare := ref.Address
		if bare.Pool != "" {
			bare.Pool = name
		}
		address = strings.ToLower("/" + ref.String() + "\n/" + bare.String() + "\n")
	}
	var found *[]paletteEntry
	switch {
	case name == s.query, address != name && strings.Contains(address, "/"+s.query+"\n"):
		found = &s.exact
	case strings.HasPrefix(name, s.query):
		found = &s.starting
	case !slices.ContainsFunc(s.words, func(word string) bool { return !strings.Contains(address, word) }):
		found = &s.containing
	}
	if found != nil && len(*found) < placesOffered {
		*found = append(*found, paletteEntry{place: ref, state: now})
	}
}
