package app

import (
	"os"
	"strings"

	"pooldeck/backend/providers/ack"
	"pooldeck/backend/providers/crossplane"
	"pooldeck/backend/providers/eks"
	"pooldeck/internal/config"
)

// Infer makes a source of each login in the vendors' usual variables and
// files. It makes no call, and never follows a kubeconfig context.
func Infer() []config.Source {
	var sources []config.Source
	names := config.Namer{}
	for _, login := range eks.Logins() {
		sources = append(sources, config.Source{
			Name: names.Name("aws", login.Profile), Type: config.EKS,
			Profile: login.Profile, Regions: login.Regions, CredentialsFile: login.CredentialsFile,
		})
	}
	for _, login := range ack.Logins() {
		sources = append(sources, config.Source{
			Name: names.Name("ali", login.Profile), Type: config.ACK,
			Profile: login.Profile, Regions: login.Regions, CredentialsFile: login.CredentialsFile,
		})
	}
	if eks.K2InEnvironment() {
		sources = append(sources, config.Source{Name: "k2", Type: config.K2})
	}
	if strings.TrimSpace(os.Getenv("NUBES_API_TOKEN")) != "" {
		sources = append(sources, config.Source{Name: "nubes", Type: config.Nubes})
	}
	return sources
}

// Candidates makes a Crossplane source of each kubeconfig context, for the
// user to choose among.
func Candidates() ([]config.Source, error) {
	contexts, err := crossplane.Contexts("")
	sources := make([]config.Source, len(contexts))
	names := config.Namer{}
	for i, context := range contexts {
		sources[i] = config.Source{Name: names.Name("crossplane", context), Type: config.Crossplane, Context: context}
	}
	return sources, err
}
