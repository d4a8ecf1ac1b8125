package ack

import (
	"pooldeck/backend"
	"pooldeck/backend/descriptor"
)

// Describe describes ACK.
func Describe() descriptor.Provider {
	return descriptor.Provider{
		Type: "ack", Title: "ACK", NamePrefix: "ali", HasRegions: true,
		Keys: []descriptor.Key{descriptor.Profile, descriptor.CredentialsFile, descriptor.InstanceRole},
		New: func(conn backend.Connection, s descriptor.Source) backend.Provider {
			return New(conn, Options{
				Profile: s.Values[descriptor.Profile.Name], CredentialsFile: s.Values[descriptor.CredentialsFile.Name],
				InstanceRole: s.Values.On(descriptor.InstanceRole), Regions: s.Regions,
			})
		},
		Logins: func() (sources []descriptor.Source) {
			for _, login := range Logins() {
				sources = append(sources, descriptor.Source{Name: login.Profile, Regions: login.Regions, Values: descriptor.Values{descriptor.Profile.Name: login.Profile}})
			}
			return sources
		},
		Profiles: describeProfiles, IdentityIn: identityIn, Recognize: recognize,
		Example: "{name: ali, type: ack, profile: default, regions: [cn-hangzhou]}",
		Finds:   "Alibaba variables and profiles, and ACK clusters' contexts", Creates: "an ACK pool from a ROS template", Exports: "a ROS template",
	}
}
