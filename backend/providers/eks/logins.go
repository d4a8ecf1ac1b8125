package eks

import "pooldeck/backend"

// Logins lists the AWS logins in local variables and files.
func Logins() []Options {
	var logins, unplaced []Options
	add := func(options Options) {
		found := options.read(backend.Connection{})
		options.Regions = found.regions
		if found.fault == nil {
			logins = append(logins, options)
		}
		if len(found.regions) == 0 {
			unplaced = append(unplaced, options)
		}
	}
	if containerURI() != "" || (Options{}).read(backend.Connection{}).inEnvironment {
		add(Options{})
	}
	for _, name := range (Options{}).readProfiles().names() {
		profile, err := Options{}.readProfiles().load(name)
		if err != nil && !isMissing(err, name) {
			logins = append(logins, Options{Profile: name}) // its source says what is wrong
		} else if err == nil && hasCredentials(rootOf(&profile)) {
			add(Options{Profile: name})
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
