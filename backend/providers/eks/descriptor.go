package eks

import (
	"pooldeck/backend"
	"pooldeck/backend/descriptor"
)

// Describe describes Amazon EKS.
func Describe() descriptor.Provider {
	mfa := &MFASessions{}
	return descriptor.Provider{
		Type: "eks", Title: "EKS", NamePrefix: "aws", HasRegions: true,
		Keys: []descriptor.Key{descriptor.Profile, descriptor.CredentialsFile, descriptor.InstanceRole},
		New: func(conn backend.Connection, s descriptor.Source) backend.Provider {
			return New(conn, Options{
				Profile: s.Values[descriptor.Profile.Name], CredentialsFile: s.Values[descriptor.CredentialsFile.Name],
				InstanceRole: s.Values.On(descriptor.InstanceRole), Regions: s.Regions, MFA: mfa,
			})
		},
		Logins: func() (sources []descriptor.Source) {
			for _, login := range Logins() {
				sources = append(sources, descriptor.Source{Name: login.Profile, Regions: login.Regions, Values: descriptor.Values{descriptor.Profile.Name: login.Profile}})
			}
			return sources
		},
		Profiles: describeProfiles, IdentityIn: identityIn, Recognize: recognize,
		Example: "{name: aws, type: eks, profile: prod, regions: [eu-west-1, us-east-1]}",
		Finds:   "AWS variables and profiles, and EKS clusters' contexts", Exports: "a Crossplane NodeGroup",
	}
}

// DescribeK2 describes K2 Cloud.
func DescribeK2() descriptor.Provider {
	c2rc := descriptor.Key{Name: "c2rc", Kind: descriptor.Path, Help: "The c2rc file, as downloaded. Without it, its variables are read from the environment."}
	return descriptor.Provider{
		Type: "k2", Title: "K2", NamePrefix: "k2", HasRegions: true, Keys: []descriptor.Key{c2rc},
		New: func(conn backend.Connection, s descriptor.Source) backend.Provider {
			return NewK2(conn, K2Options{C2RC: s.Values[c2rc.Name], Regions: s.Regions})
		},
		Logins: func() []descriptor.Source {
			if !K2InEnvironment() {
				return nil
			}
			return []descriptor.Source{{}}
		},
		Example: "{name: msk, type: k2, c2rc: ~/c2rc.sh}", Finds: "K2 variables",
	}
}
