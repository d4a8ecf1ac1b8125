// Package awssso knows which AWS profiles one `aws sso login` serves, for the sources and the kubeconfig plugins that share them.
package awssso

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/config"
)

// Login is a sign-in to IAM Identity Center.
type Login struct {
	// Name is the same for every profile that shares the sign-in's cached token, and "" for a profile without SSO.
	Name    string
	Command []string
}

// Of is the sign-in at the start of a profile's chain of roles.
func Of(profile *config.SharedConfig) Login {
	for profile.Source != nil {
		profile = profile.Source
	}
	login := Login{Command: []string{"aws", "sso", "login", "--profile", profile.Profile}}
	if session := cmp.Or(profile.SSOSessionName, profile.SSOStartURL); session != "" {
		login.Name = "AWS SSO session " + session
	}
	return login
}

// Named looks the profile up in a config file, by default the AWS CLI's.
func Named(name, configFile string) Login {
	profile, err := config.LoadSharedConfigProfile(context.Background(), name, func(options *config.LoadSharedConfigOptions) {
		options.ConfigFiles, options.CredentialsFiles = []string{cmp.Or(configFile, config.DefaultSharedConfigFilename())}, []string{}
	})
	if err != nil {
		profile = config.SharedConfig{Profile: name}
	}
	return Of(&profile)
}
