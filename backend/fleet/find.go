package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"pooldeck/backend"
)

const suggestionsShown = 5

// Found is what a name resolved to.
type Found struct {
	Name string // as typed, without stray spaces
	Ref  backend.Ref
	// Unread are the places that could not be read, where the name might mean
	// something else. A write must not go by such a name.
	Unread []Failure
}

// FindPools resolves the names of pools, reading only where they could be.
// Its error covers every name that is unknown or ambiguous.
func (f *Fleet) FindPools(ctx context.Context, names []string) ([]Found, error) {
	return f.find(ctx, names, true)
}

// FindCluster resolves the name of a cluster.
func (f *Fleet) FindCluster(ctx context.Context, name string) (Found, error) {
	found, err := f.find(ctx, []string{name}, false)
	if err != nil {
		return Found{}, err
	}
	return found[0], nil
}

type candidate struct {
	ref        backend.Ref
	uid, alias string
}

func (f *Fleet) find(ctx context.Context, texts []string, ofPool bool) ([]Found, error) {
	found := make([]Found, len(texts))
	sought := map[int]name{}
	for i, text := range texts {
		parsed, err := parseName(text, ofPool)
		if err != nil {
			return nil, err
		}
		found[i].Name = parsed.text
		found[i].Ref, err = f.readNamed(ctx, parsed)
		if backend.KindOf(err) == backend.KindNotFound {
			sought[i] = parsed
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", parsed.text, err)
		}
	}
	if len(sought) == 0 {
		return found, nil
	}

	listing := f.list(ctx, scope{managed: ofPool, includes: func(_ *source, place backend.Ref) bool {
		for _, parsed := range sought {
			if f.mayHold(parsed, place) {
				return true
			}
		}
		return false
	}})
	candidates := listing.candidates(ofPool)
	// Another kind of pool is looked for only by a name that no managed one has.
	others := sync.OnceValue(func() Listing { return f.OptInPools(ctx, listing.Clusters) })
	var faults []error
	var mayHide []Failure
	for i := range texts {
		if parsed, ok := sought[i]; ok {
			found[i].Unread = slices.DeleteFunc(slices.Clone(listing.Failures), func(failure Failure) bool {
				// A failure knows its cluster by name alone, and the name sought may be an id.
				return !f.mayHold(parsed, placeOf(failure.Source, failure.Region))
			})
			among := candidates
			if ofPool && len(matching(parsed, candidates)) == 0 {
				// Where the managed pools were not read, one of those may have the name.
				_, prefixed := parsed.withoutPrefix()
				open := slices.DeleteFunc(others().candidates(true), func(other candidate) bool {
					return prefixed == backend.Managed && slices.ContainsFunc(listing.Failures, func(failure Failure) bool { return failure.Covers(other.ref) })
				})
				among, found[i].Unread = slices.Concat(candidates, open), append(found[i].Unread, f.unseenFor(parsed, listing.Clusters, others())...)
			}
			var err error
			found[i].Ref, err = pick(parsed, among, len(found[i].Unread) > 0)
			faults = append(faults, err)
			if len(matching(parsed, among)) == 0 {
				mayHide = append(mayHide, found[i].Unread...)
			}
		}
	}
	// What was not read is the likelier fault, so it comes first.
	return found, errors.Join(append(backend.Map(Lines("Not read: ", mayHide), errors.New), faults...)...)
}

// unseenFor lists where a pool of another kind than managed may have the name, and could be written to.
func (f *Fleet) unseenFor(parsed name, clusters []*backend.Cluster, others Listing) []Failure {
	return slices.DeleteFunc(slices.Concat(others.Failures, others.Unseen, others.Unentered), func(failure Failure) bool {
		_, kind := parsed.withoutPrefix()
		return failure.Err.Kind == backend.KindUnsupported || kind != backend.Managed && kind != failure.Kind ||
			!slices.ContainsFunc(clusters, func(cluster *backend.Cluster) bool {
				return failure.Covers(cluster.Ref) && f.mayHold(parsed, cluster.Ref)
			})
	})
}

// mayHold is mayBeIn, knowing that a first part which names a source is not a region.
func (f *Fleet) mayHold(parsed name, place backend.Ref) bool {
	if len(parsed.above) == 1 {
		if source, err := f.source(parsed.above[0]); err == nil && source.Name != place.Source {
			return false
		}
	}
	return parsed.mayBeIn(place)
}

// readNamed reads what a full address names. For any other name, and for one
// that the cloud does not know as it was typed, it is KindNotFound.
func (f *Fleet) readNamed(ctx context.Context, parsed name) (backend.Ref, error) {
	notFound := backend.Errorf(backend.KindNotFound, "not found")
	if !parsed.full() {
		return backend.Ref{}, notFound
	}
	ref := parsed.ref()
	source, err := f.source(ref.Source)
	if err != nil {
		return backend.Ref{}, err
	}
	ref.Source = source.Name
	regions, failure := f.regionsOf(ctx, source)
	if failure != nil {
		return backend.Ref{}, failure
	}
	if !slices.ContainsFunc(regions, func(r *region) bool { return r.name == "" || r.name == ref.Region }) {
		return backend.Ref{}, backend.Errorf(backend.KindRejected, "%s is not one of the regions of source %s; add it to the config", parsed.above[1], source.Name)
	}
	if parsed.pool == "" {
		cluster, err := f.ClusterOf(ctx, ref)
		if err != nil {
			return backend.Ref{}, err
		}
		ref = cluster.Ref
	} else {
		pool, err := f.ReadPool(ctx, ref)
		// A cloud may refuse the prefix as it would any name that none of its own pools can have.
		if bare, kind := parsed.withoutPrefix(); kind != backend.Managed && source.apiOf(kind) != nil && err != nil && !backend.KindOf(err).Transient() {
			ref.Pool, ref.Kind = kind.Prefix()+bare, kind
			pool, err = f.ReadPool(ctx, ref)
		}
		if err != nil {
			return backend.Ref{}, err
		}
		ref = pool.Ref
	}
	if !parsed.fitsAbove(ref, true) {
		return backend.Ref{}, notFound
	}
	return ref, nil
}

func (l Listing) candidates(ofPool bool) []candidate {
	if ofPool {
		return backend.Map(l.Pools, func(pool *backend.Pool) candidate { return candidate{pool.Ref, pool.UID, pool.Alias} })
	}
	return backend.Map(l.Clusters, func(cluster *backend.Cluster) candidate { return candidate{ref: cluster.Ref, uid: cluster.ClusterID} })
}

// matching prefers a name in the letter case that was typed.
func matching(parsed name, candidates []candidate) (matches []backend.Ref) {
	for _, equal := range []equality{exactly, strings.EqualFold} {
		for _, candidate := range candidates {
			if parsed.names(candidate, equal) {
				matches = append(matches, candidate.ref)
			}
		}
		if len(matches) > 0 {
			break
		}
	}
	return matches
}

func pick(parsed name, candidates []candidate, partial bool) (backend.Ref, error) {
	switch matches := matching(parsed, candidates); len(matches) {
	case 0:
		return backend.Ref{}, unknownName(parsed, candidates, partial)
	case 1:
		return matches[0], nil
	default:
		return backend.Ref{}, fmt.Errorf("%q is ambiguous; use one of:\n  %s", parsed.text, strings.Join(distinctAddresses(matches), "\n  "))
	}
}

// distinctAddresses falls back on ids for things that share a whole address.
func distinctAddresses(refs []backend.Ref) []string {
	shared := map[backend.Address]int{}
	for _, ref := range refs {
		shared[ref.Address]++
	}
	return backend.Map(refs, func(ref backend.Ref) string {
		if shared[ref.Address] > 1 {
			ref.Cluster, ref.Pool = cmp.Or(ref.ClusterID, ref.Cluster), cmp.Or(ref.PoolID, ref.Pool)
		}
		return ref.String()
	})
}

func unknownName(parsed name, candidates []candidate, partial bool) error {
	kind := "pool"
	if parsed.pool == "" && parsed.uid == "" {
		kind = "cluster"
	}
	message := fmt.Sprintf("no %s is named %q; `pooldeck %ss` lists them", kind, parsed.text, kind)
	if partial {
		message = fmt.Sprintf("no %s is named %q in what could be read", kind, parsed.text)
	}
	typed := strings.ToLower(cmp.Or(parsed.pool, parsed.cluster, parsed.uid))
	var similar []string
	for _, candidate := range candidates {
		actual := strings.ToLower(cmp.Or(candidate.ref.Pool, candidate.ref.Cluster))
		if len(similar) < suggestionsShown && (strings.Contains(actual, typed) || strings.Contains(typed, actual)) {
			similar = append(similar, candidate.ref.String())
		}
	}
	if len(similar) > 0 {
		message += "\nSimilar:\n  " + strings.Join(similar, "\n  ")
	}
	return errors.New(message)
}
