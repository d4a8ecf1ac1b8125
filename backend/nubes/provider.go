// Package nubes shows Nubes Kubernetes clusters and Node.js apps as pools.
package nubes

import "pooldeck/backend"

// Options say where the API token is.
type Options struct {
	// TokenEnv names the variable that holds it; the default is NUBES_API_TOKEN.
	TokenEnv string
	// TokenFile, if set, is read instead.
	TokenFile string
}

type provider struct{ backend.Provider }

// New makes a provider for one token.
func New(conn backend.Connection, options Options) backend.Provider { return &provider{} }
