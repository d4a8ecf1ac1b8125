package crossplane

import (
	"pooldeck/backend"
	"pooldeck/backend/descriptor"
	"pooldeck/backend/internal/kubeauth"
)

// Describe describes Crossplane. It has no Logins, since a context is never followed unasked.
func Describe() descriptor.Provider {
	context := descriptor.Context("The kubeconfig context of the management cluster.")
	return descriptor.Provider{
		Type: "crossplane", Title: "Crossplane", NamePrefix: "crossplane", Defines: true, Keys: []descriptor.Key{context},
		New: func(conn backend.Connection, s descriptor.Source) backend.Provider {
			return New(conn, Options{Kubeconfig: s.Kubeconfig, Context: s.Values[context.Name]})
		},
		Candidates: func() (sources []descriptor.Source, err error) {
			names, err := kubeauth.Contexts("")
			for _, name := range names {
				sources = append(sources, descriptor.Source{Name: name, Values: descriptor.Values{context.Name: name}})
			}
			return sources, err
		},
		CandidatesHelp: "Kubeconfig contexts. Uncomment any whose cluster runs Crossplane.",
		Example:        "{name: mgmt, type: crossplane, context: mgmt}", Finds: "kubeconfig contexts",
	}
}
