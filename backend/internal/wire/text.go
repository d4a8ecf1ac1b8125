package wire

import (
	"slices"
	"strings"
)

// Mentions reports whether a cloud's text holds any of the signs, for what the cloud gives no code.
func Mentions(text string, signs ...string) bool {
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) })
}

// Regions gives the names in lower case, each once.
func Regions(given []string) (regions []string) {
	for _, region := range given {
		region = strings.ToLower(strings.TrimSpace(region))
		if region != "" && !slices.Contains(regions, region) {
			regions = append(regions, region)
		}
	}
	return regions
}
