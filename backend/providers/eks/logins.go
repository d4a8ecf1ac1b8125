package eks

import (
	"github.com/aws/aws-sdk-go-v2/config"

	"pooldeck/backend"
)

// localLogin is a profile that has credentials or cannot be read or, with no name, the login in variables.
type localLogin struct {
	name    string
	profile config.SharedConfig
	regions []string
	// unread is why its lines make no profile, and fault why that cannot be used.
	unread, fault error
}

func localLogins() (logins []localLogin) {
	add := func(name string, profile config.SharedConfig) {
		found := Options{Profile: name}.read(backend.Connection{})
		logins = append(logins, localLogin{name: name, profile: profile, regions: found.regions, fault: found.fault})
	}
	if containerURI() != "" || (Options{}).read(backend.Connection{}).inEnvironment {
		add("", config.SharedConfig{})
	}
	for _, name := range (Options{}).readProfiles().names() {
		profile, err := Options{}.readProfiles().load(name)
		if err != nil && !isMissing(err, name) {
			logins = append(logins, localLogin{name: name, unread: err})
		} else if err == nil && hasCredentials(rootOf(&profile)) {
			add(name, profile)
		}
	}
	return logins
}

// Logins lists the AWS logins to use when there is no config.
func Logins() (logins []Options) {
	for _, local := range inferredAmong(localLogins()) {
		logins = append(logins, Options{Profile: local.name, Regions: local.regions})
	}
	return logins
}

func inferredAmong(all []localLogin) []localLogin {
	var logins, unplaced []localLogin
	for _, local := range all {
		if local.fault == nil {
			logins = append(logins, local) // the source of one that is unread says what is wrong
		} else if len(local.regions) == 0 {
			unplaced = append(unplaced, local)
		}
	}
	// A profile without a region is usually there for others to assume roles
	// from. If there is nothing else, its source says what is missing.
	if len(logins) == 0 {
		return unplaced
	}
	return logins
}

// K2InEnvironment reports whether the environment holds a K2 Cloud login.
func K2InEnvironment() bool {
	// AWS's oldest tools used EC2_ACCESS_KEY too.
	return variable("EC2_SECRET_KEY") != "" && isK2Key(variable("EC2_ACCESS_KEY"))
}
