package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"pooldeck/backend"
)

const maxNameLength = 2048

// ErrBadName marks text that could not name anything.
var ErrBadName = errors.New("is not an address")

var segmentUnescaper = strings.NewReplacer("%2F", "/", "%2f", "/", "%25", "%")

// name is an address, or the tail of one, as someone typed it.
type name struct {
	text string
	// above is what comes before the cluster: nothing, a source or a region, or both.
	above         []string
	cluster, pool string
	// uid is set instead for text that can only be a cloud's id, slashes and all.
	uid string
}

// parseName reads a pool's name or, if ofPool is false, a cluster's.
func parseName(text string, ofPool bool) (name, error) {
	text = strings.TrimSpace(text)
	form, most := "SOURCE/REGION/CLUSTER", 3
	if ofPool {
		form, most = form+"/POOL", 4
	}
	if len(text) > maxNameLength {
		return name{}, fmt.Errorf("text of more than %d characters %w", maxNameLength, ErrBadName)
	}
	if strings.HasPrefix(text, "arn:") {
		return name{text: text, uid: text}, nil
	}
	parts := strings.Split(text, "/")
	for i, part := range parts {
		parts[i] = segmentUnescaper.Replace(strings.TrimSpace(part))
		if parts[i] == "" || i >= most {
			return name{}, fmt.Errorf("%q %w; write %s, or only its last parts", text, ErrBadName, form)
		}
	}
	parsed := name{text: text}
	if ofPool {
		parsed.pool, parts = parts[len(parts)-1], parts[:len(parts)-1]
	}
	if len(parts) > 0 {
		parsed.cluster, parsed.above = parts[len(parts)-1], parts[:len(parts)-1]
	}
	return parsed, nil
}

func (n name) full() bool { return len(n.above) == 2 }

// ref is the Ref of a full address.
func (n name) ref() backend.Ref {
	address := backend.Address{Source: n.above[0], Region: strings.ToLower(n.above[1]), Cluster: n.cluster, Pool: n.pool}
	if address.Region == "-" {
		address.Region = ""
	}
	return backend.Ref{Address: address}
}

type equality func(a, b string) bool

func exactly(a, b string) bool { return a == b }

// mayBeIn reports whether the name could be that of something in place, whose
// empty parts are not known yet.
func (n name) mayBeIn(place backend.Ref) bool {
	regionKnown := place.Region != "" || place.Cluster != ""
	return n.fitsAbove(place, regionKnown) && (place.Cluster == "" || n.fitsCluster(place, strings.EqualFold))
}

func (n name) fitsAbove(ref backend.Ref, regionKnown bool) bool {
	isRegion := func(part string) bool { return !regionKnown || strings.EqualFold(part, cmp.Or(ref.Region, "-")) }
	switch len(n.above) {
	case 1:
		return strings.EqualFold(n.above[0], ref.Source) || isRegion(n.above[0])
	case 2:
		return strings.EqualFold(n.above[0], ref.Source) && isRegion(n.above[1])
	}
	return true
}

func (n name) fitsCluster(ref backend.Ref, equal equality) bool {
	return n.cluster == "" || equal(n.cluster, ref.Cluster) || equal(n.cluster, ref.ClusterID)
}

// withoutPrefix is the pool's part of the name, and the kind that its prefix asks for, if it has one.
func (n name) withoutPrefix() (string, backend.PoolKind) {
	for _, kind := range backend.PoolKinds() {
		if prefix := kind.Prefix(); prefix != "" && len(n.pool) > len(prefix) && strings.EqualFold(n.pool[:len(prefix)], prefix) {
			return n.pool[len(prefix):], kind
		}
	}
	return n.pool, backend.Managed
}

// names reports whether the name is that of a pool or cluster.
func (n name) names(it candidate, equal equality) bool {
	if n.uid != "" {
		return equal(n.uid, it.uid)
	}
	ref := it.ref
	own := func(typed string) bool { return equal(typed, ref.Name()) || equal(typed, it.alias) }
	bare, kind := n.withoutPrefix()
	return n.fitsAbove(ref, true) && n.fitsCluster(ref, equal) &&
		(n.pool == "" || own(n.pool) || kind == ref.Kind && own(bare) || equal(n.pool, ref.PoolID) || equal(n.pool, it.uid))
}
