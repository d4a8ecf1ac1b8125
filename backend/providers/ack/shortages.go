package ack

import (
	"regexp"
	"slices"
	"strings"

	"pooldeck/backend"
)

// lack is what a failed launch ran out of.
type lack int

const (
	lacksStock lack = iota + 1
	lacksAddresses
	lacksQuota
)

var (
	nameInText = regexp.MustCompile(`\w[\w.-]*\w`)
	zoneSuffix = regexp.MustCompile(`^-?[a-z]$`)
)

// shortages narrows a failure to what its message names. Where that is nothing, ESS has tried all that the pool has.
func (l lack) shortages(pool *backend.Pool, message string) (found []backend.Shortage) {
	words := nameInText.FindAllString(message, -1)
	namedOrAll := func(all []string) []string {
		if named := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !slices.Contains(words, name) }); len(named) > 0 {
			return named
		}
		return all
	}
	places := backend.Map(namedOrAll(pool.Subnets), func(id string) backend.Shortage { return backend.Shortage{Subnet: id} })
	switch zones := zonesAmong(words, pool.Region); {
	case l == lacksAddresses:
		return places
	case l == lacksQuota:
		places = []backend.Shortage{{}}
	case l != lacksStock:
		return nil
	case len(zones) > 0:
		places = backend.Map(zones, func(zone string) backend.Shortage { return backend.Shortage{Zone: zone} })
	}
	for _, name := range namedOrAll(pool.InstanceTypes) {
		for _, place := range places {
			place.Type = name
			found = append(found, place)
		}
	}
	return found
}

func zonesAmong(words []string, region string) (zones []string) {
	for _, word := range words {
		if suffix, ok := strings.CutPrefix(word, region); ok && zoneSuffix.MatchString(suffix) && !slices.Contains(zones, word) {
			zones = append(zones, word)
		}
	}
	return zones
}
