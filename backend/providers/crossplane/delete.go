package crossplane

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

func (v *preview) deletion(r *resource) {
	v.Calls = []string{fmt.Sprintf("DELETE %s/%s", r.kind, r.name())}
	policy := r.Spec.policyText()
	if r.Spec.DeletionPolicy != "" {
		policy = "deletionPolicy " + r.Spec.DeletionPolicy + ", " + policy
	}
	if r.Spec.deletesExternal() {
		v.Alarm("Crossplane will delete the real node group %s and its nodes (%s).", r.externalName(), policy)
	} else {
		v.Alarm("Crossplane will orphan the real node group %s (%s): only the resource goes, and the nodes run and bill as before.", r.externalName(), policy)
	}
}

// deleted is the object if a finalizer holds it, else a Status.
type deleted struct {
	Kind string `json:"kind"`
}

func (d *deleted) genuine() bool { return d.Kind != "" }

func (p *provider) delete(ctx context.Context, change backend.Change) (backend.Receipt, error) {
	ctx = wire.Urgent(ctx)
	defer p.recent.outdated.Store(true)
	for try := 1; ; try++ {
		r, _, err := p.nodeGroup(ctx, change.Pool.Ref)
		if err != nil {
			return backend.Receipt{}, err
		}
		// Whether the nodes go with it is what was confirmed.
		if r.onDelete() != change.Pool.OnDelete {
			return backend.Receipt{}, cmp.Or(r.is(change.Pool), changedMeanwhile(r))
		}
		if err := r.admits(change); err != nil {
			return backend.Receipt{}, err
		}
		options := metav1.NewPreconditionDeleteOptions(r.Metadata.UID)
		options.Preconditions.ResourceVersion = &r.Metadata.ResourceVersion
		receipt := backend.Receipt{TaskID: ticket{generation: r.Metadata.Generation + 1}.String()}
		receipt.RequestID, err = p.api.do(ctx, call{method: http.MethodDelete, path: r.path(), body: options}, &deleted{})
		if backend.KindOf(err) != backend.KindBusy || try == patchTries {
			return receipt, err
		}
	}
}

func (r *resource) onDelete() backend.Deletion {
	if r.Spec.deletesExternal() {
		return backend.DeletesMachines
	}
	return backend.OrphansMachines
}
