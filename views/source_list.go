package views

import (
	"slices"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
)

// SourceList is how each source is doing.
type SourceList []fleet.SourceStatus

// Named is the zero status for an unknown name.
func (s SourceList) Named(name string) fleet.SourceStatus {
	if i := slices.IndexFunc(s, func(source fleet.SourceStatus) bool { return source.Name == name }); i >= 0 {
		return s[i]
	}
	return fleet.SourceStatus{}
}

func (s SourceList) names() []string {
	return slices.Sorted(slices.Values(backend.Map(s, func(source fleet.SourceStatus) string { return source.Name })))
}

func (s SourceList) loading() bool { return slices.ContainsFunc(s, isLoading) }

func isLoading(source fleet.SourceStatus) bool {
	return slices.ContainsFunc(source.Regions, func(region fleet.RegionStatus) bool { return region.Loading })
}

// LoginCommand is the command that would mend a source, else the way into the
// pool's cluster, else that into any of its clusters; or nil. The pool may be nil.
func LoginCommand(source fleet.SourceStatus, pool *backend.Pool) []string {
	var failures []*backend.Error
	for _, region := range source.Regions {
		failures = append(failures, region.Failure)
	}
	if pool != nil {
		failures = append(failures, pool.Unasked)
	}
	for _, obstacle := range source.Obstacles {
		failures = append(failures, obstacle.Err)
	}
	for _, failure := range failures {
		if failure != nil && len(failure.Command) > 0 {
			return failure.Command
		}
	}
	return nil
}

// LoginFor picks what the login key runs from a row of a source. A source that fails, as the line
// under the table says, comes before one that only cannot enter a cluster. The pool may be nil.
func (s SourceList) LoginFor(own string, pool *backend.Pool) (source string, command []string) {
	if s.ChallengeFor(own) != nil {
		return "", nil
	}
	for _, mustFail := range []bool{true, false} {
		for _, other := range append([]fleet.SourceStatus{s.Named(own)}, s...) {
			command = LoginCommand(other, nil)
			if other.Name == own {
				command = LoginCommand(other, pool)
			}
			if command != nil && (!mustFail || failsForLogin(other)) {
				return other.Name, command
			}
		}
	}
	return "", nil
}

func failsForLogin(source fleet.SourceStatus) bool {
	return slices.ContainsFunc(failedRegions(source), func(region fleet.RegionStatus) bool { return len(region.Failure.Command) > 0 })
}

// ChallengeOf is the code that a source waits for, or nil.
func ChallengeOf(source fleet.SourceStatus) *backend.Challenge {
	for _, region := range source.Regions {
		if region.Failure != nil && region.Failure.Challenge != nil {
			return region.Failure.Challenge
		}
	}
	return nil
}

// ChallengeFor is the code that the login key asks for from a row of a source.
// It is nil if a source that needs a command comes first.
func (s SourceList) ChallengeFor(own string) *backend.Challenge {
	for _, source := range append([]fleet.SourceStatus{s.Named(own)}, s...) {
		if challenge := ChallengeOf(source); challenge != nil || failsForLogin(source) {
			return challenge
		}
	}
	return nil
}
