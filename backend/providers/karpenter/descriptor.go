// Package karpenter reads and changes Karpenter's NodePools, which EKS Auto Mode also
// uses: as a [kube.Resident] of any source's clusters, and as a type of source.
package karpenter

import (
	"pooldeck/backend"
	"pooldeck/backend/descriptor"
	"pooldeck/backend/internal/kubeauth"
)

// Describe describes a source that is one kubeconfig context. It has no Logins, since a context is never followed unasked.
func Describe() descriptor.Provider {
	context := descriptor.Context("The kubeconfig context of the cluster that runs Karpenter.")
	return descriptor.Provider{
		Type: "karpenter", Title: "Karpenter", NamePrefix: "karpenter", Keys: []descriptor.Key{context},
		New: func(conn backend.Connection, s descriptor.Source) backend.Provider {
			return contextSource{conn, kubeauth.Context{Kubeconfig: s.Kubeconfig, Name: s.Values[context.Name]}}
		},
		APIGroups: []string{group},
		Example:   "{name: onprem, type: karpenter, context: edge}", Finds: "contexts that serve Karpenter", Exports: "a Karpenter NodePool",
	}
}
