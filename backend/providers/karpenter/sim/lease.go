package karpentersim

import (
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kubesim "pooldeck/backend/kube/sim"
)

const (
	renewEvery   = 2 * time.Second
	leaseSeconds = 15
)

// lease is the leader's. A controller that is down has died without giving it up.
type lease struct {
	held              bool
	terms             int32
	acquired, renewed time.Time
	shown             time.Time
}

func (l *lease) follow(up bool, now time.Time) {
	l.renew(now)
	if up && !l.held {
		l.terms, l.acquired, l.renewed = l.terms+1, now, now
	}
	l.held = up
}

func (l *lease) renew(now time.Time) {
	if l.held {
		l.renewed = l.renewed.Add(now.Sub(l.renewed).Truncate(renewEvery))
	}
}

func (k *Karpenter) renewLease(now time.Time) (next time.Time) {
	l := &k.lease
	l.renew(now)
	if !l.renewed.Equal(l.shown) {
		l.shown = l.renewed
		kubesim.Put(k.plane.Leases(), coordinationv1.Lease{
			TypeMeta:   metav1.TypeMeta{APIVersion: "coordination.k8s.io/v1", Kind: "Lease"},
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "karpenter-leader-election", UID: "5b1f0c7e-2d94-4a68-8e3b-7c60d1a9f452"},
			Spec: coordinationv1.LeaseSpec{
				HolderIdentity:       new(fmt.Sprintf("karpenter-6f8d7c9b54-%s_%08x", suffix(int(l.terms)), l.acquired.Unix())),
				LeaseDurationSeconds: new(int32(leaseSeconds)), LeaseTransitions: new(l.terms - 1),
				AcquireTime: new(metav1.NewMicroTime(l.acquired)), RenewTime: new(metav1.NewMicroTime(l.renewed)),
			},
		})
	}
	if !l.held {
		return time.Time{}
	}
	return l.renewed.Add(renewEvery)
}
