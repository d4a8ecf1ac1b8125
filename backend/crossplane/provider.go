// Package crossplane reads and changes EKS node groups through the Crossplane
// resources that define them.
package crossplane

import (
	"maps"
	"slices"

	"k8s.io/client-go/tools/clientcmd"

	"pooldeck/backend"
)

// Options name the management cluster.
type Options struct {
	Kubeconfig, Context string
}

type provider struct{ backend.Provider }

// New makes the provider for one kubeconfig context.
func New(backend.Connection, Options) backend.Provider { return provider{} }

// Contexts lists a kubeconfig's contexts.
func Contexts(kubeconfig string) ([]string, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = kubeconfig, nil
	config, err := rules.Load()
	if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(config.Contexts)), nil
}
