package filter

import (
	"slices"
	"strings"

	"pooldeck/backend"
)

// Fields is the filter without its plain text, which rows other than pools also seek in their own words.
func (f Filter) Fields() Filter {
	f.terms = slices.DeleteFunc(slices.Clone(f.terms), func(t term) bool { return t.field == plainText })
	return f
}

// Within is the filter narrowed to a source or a cluster, whatever their names hold.
func (f Filter) Within(place backend.Ref) Filter {
	f = f.and(false, fieldSource, place.Source)
	if place.Region != "" {
		f = f.and(false, fieldRegion, place.Region)
	}
	if place.Cluster != "" {
		f = f.and(false, fieldCluster, place.Cluster)
	}
	return f
}

// Unhealthy is the filter narrowed to the pools that need attention.
func (f Filter) Unhealthy() Filter { return f.and(true, fieldHealth, string(backend.HealthOK)) }

func (f Filter) and(negated bool, name field, value string) Filter {
	// A word can hold neither but by a star.
	word := string(name) + ":" + strings.NewReplacer(" ", "*", ",", "*").Replace(value)
	if negated {
		word = "!" + word
	}
	f.terms = append(slices.Clone(f.terms), term{word: word, negated: negated, field: name, value: newGlob(value), alternatives: []glob{newGlob(value)}})
	return f
}
