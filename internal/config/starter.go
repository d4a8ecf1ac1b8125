package config

import (
	"slices"
	"strings"

	"pooldeck/backend/providers"
)

const starterHead = `# pooldeck's config. It holds no secrets. Check it with: pooldeck doctor
#
# Any source can also have:
#   protected: true              confirm each write by typing a name
#   readOnly: true               refuse every write
#   cloudOnly: true              stay out of its clusters
#   systemPools: "name:system*"  where the autoscaler and DNS run
sources:
`

const starterTail = `
# refresh: 30s
# theme: auto
# mouse: false
# keys: {suspend: [Z]}
`

// Starter writes a commented config with the sources that were found. The
// candidates are commented out, for their user to choose among.
func Starter(found, candidates []Source) (string, error) {
	sources, err := Render(found)
	if err != nil {
		return "", err
	}
	examples := "\n  # Examples of each type:\n"
	for _, provider := range providers.All() {
		examples += "  # - " + provider.Example + "\n"
		offered, err := Render(slices.DeleteFunc(slices.Clone(candidates), func(s Source) bool { return s.Type != provider.Type }))
		if err != nil {
			return "", err
		}
		if offered != "" {
			sources += "\n  # " + provider.CandidatesHelp + "\n"
		}
		for line := range strings.Lines(offered) {
			sources += "  # " + strings.TrimPrefix(line, "  ")
		}
	}
	return starterHead + sources + examples + starterTail, nil
}
