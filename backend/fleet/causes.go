package fleet

import (
	"slices"
	"strings"

	"pooldeck/backend"
)

// Cause is one reason that places could not be read. It reads "PLACES: what is wrong; what to do".
type Cause struct{ backend.Cause[Failure] }

// Causes gives each reason once, however many of the failures it is behind.
func Causes(failures []Failure) []Cause {
	causes := backend.ByCause(failures, func(failure Failure) (backend.Address, *backend.Error) { return failure.address(), failure.Err })
	return backend.Map(causes, func(cause backend.Cause[Failure]) Cause { return Cause{cause} })
}

// Causes gives each reason once. One that fails the listing is among unread, with all that it hides.
func (l Listing) Causes() (unread, unseen []Cause) {
	all := Causes(slices.Concat(l.Failures, l.Unseen))
	failing := len(Causes(l.Failures))
	return all[:failing], all[failing:]
}

// LockedOut are the logins that keep Kubernetes from confirming the pools, but for those among [Listing.Causes].
func (l Listing) LockedOut() []Cause {
	said := slices.Concat(l.Failures, l.Unseen)
	all := slices.Clone(said)
	for _, pool := range l.Pools {
		if pool.Unasked != nil && pool.Unasked.Kind == backend.KindLogin {
			all = append(all, FailureAt(pool.Ref, pool.Unasked))
		}
	}
	return Causes(all)[len(Causes(said)):]
}

// CausesIn are those of the sources' failing regions.
func CausesIn(sources ...SourceStatus) []Cause {
	var failures []Failure
	for _, source := range sources {
		for _, region := range source.Regions {
			failures = append(failures, Failure{Source: source.Name, Region: region.Name, Err: region.Failure})
		}
	}
	return Causes(failures)
}

func (f Failure) address() backend.Address {
	return backend.Address{Source: f.Source, Region: f.Region, Cluster: f.Cluster}
}

// Places names briefly what could not be read.
func (c Cause) Places() string { return backend.Places(backend.Map(c.Stopped, Failure.address)) }

// Sources names the sources that it stops, in whole or in part.
func (c Cause) Sources() []string {
	return slices.Compact(slices.Sorted(slices.Values(backend.Map(c.Stopped, func(failure Failure) string { return failure.Source }))))
}

func (c Cause) String() string {
	kinds := slices.DeleteFunc(backend.PoolKinds(), func(kind backend.PoolKind) bool {
		return !slices.ContainsFunc(c.Stopped, func(failure Failure) bool { return failure.Kind == kind })
	})
	if slices.Contains(kinds, backend.Managed) {
		return c.Places() + ": " + c.Why()
	}
	whose := "its "
	if slices.ContainsFunc(c.Stopped, func(failure Failure) bool { return failure.address() != c.Stopped[0].address() }) {
		whose = "their "
	}
	return c.Places() + ": cannot see " + whose + strings.Join(backend.Map(kinds, backend.PoolKind.Plural), " or ") + ": " + c.Why()
}

// Lines says each cause of the failures once, after lead.
func Lines(lead string, failures []Failure) []string {
	return backend.Map(Causes(failures), func(cause Cause) string { return lead + cause.String() })
}
