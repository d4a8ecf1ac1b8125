package app

import (
	"errors"

	"pooldeck/backend/descriptor"
	"pooldeck/backend/providers"
	"pooldeck/internal/config"
)

// Infer makes a source of each login in the vendors' usual variables and
// files. It makes no call, and never follows a kubeconfig context.
func Infer() (sources []config.Source) {
	for _, provider := range providers.All() {
		if provider.Logins != nil {
			sources = append(sources, named(provider, provider.Logins())...)
		}
	}
	return sources
}

// Candidates finds the sources that are for the user to choose among.
func Candidates() (sources []config.Source, err error) {
	for _, provider := range providers.All() {
		if provider.Candidates != nil {
			found, unread := provider.Candidates()
			sources, err = append(sources, named(provider, found)...), errors.Join(err, unread)
		}
	}
	return sources, err
}

func named(provider descriptor.Provider, found []config.Source) []config.Source {
	names := config.Namer{}
	for i, source := range found {
		found[i].Name, found[i].Type = names.Name(provider.NamePrefix, source.Name), provider.Type
	}
	return found
}
