package backend

import (
	"cmp"
	"strings"
)

// PoolKind says what runs a pool. The zero PoolKind is [Managed].
type PoolKind string

// The kinds of pool.
const (
	Managed     PoolKind = ""
	SelfManaged PoolKind = "self-managed"
	// InCluster pools are defined in their cluster's own API, where a controller makes their nodes.
	InCluster PoolKind = "karpenter"
	App       PoolKind = "app"
)

// PoolKinds lists them all.
func PoolKinds() []PoolKind { return []PoolKind{Managed, SelfManaged, InCluster, App} }

func (k PoolKind) String() string { return cmp.Or(string(k), "managed") }

// OptIn reports whether a bulk write takes such a pool only when asked to.
func (k PoolKind) OptIn() bool { return k == SelfManaged || k == InCluster }

// Prefix starts the last part of such a pool's address, inside a cloud's cluster.
func (k PoolKind) Prefix() string {
	switch k {
	case SelfManaged:
		return "asg:"
	case InCluster:
		return "karpenter:"
	}
	return ""
}

// Plural names pools of the kind, in a sentence.
func (k PoolKind) Plural() string {
	switch k {
	case SelfManaged:
		return "self-managed groups"
	case InCluster:
		return "Karpenter NodePools"
	}
	return k.String() + " pools"
}

// Name is a pool's own name, without the prefix of its kind.
func (r Ref) Name() string { return strings.TrimPrefix(r.Pool, r.Kind.Prefix()) }
