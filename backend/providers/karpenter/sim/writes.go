package karpentersim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kubesim "pooldeck/backend/kube/sim"
	"pooldeck/backend/sim"
)

var (
	poolResource = groupVersion.WithResource("nodepools").GroupResource()
	poolType     = metav1.TypeMeta{APIVersion: groupVersion.String(), Kind: poolKind}
)

func dryRun(request *http.Request) bool { return request.URL.Query().Has("dryRun") }

func decodePool(body []byte) (p nodePool, err error) {
	err = json.Unmarshal(body, &p)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return p, apierrors.NewInvalid(poolType.GroupVersionKind().GroupKind(), p.Name,
			field.ErrorList{field.TypeInvalid(field.NewPath(mistyped.Field), mistyped.Value, "has the wrong type")})
	}
	if err == nil && p.TypeMeta != poolType {
		err = errors.New("the body is not a NodePool of " + poolType.APIVersion)
	}
	p.Spec.setDefaults()
	return p, err
}

func (k *Karpenter) createPool(request *http.Request, body []byte) (any, error) {
	wanted, err := decodePool(body)
	if err != nil {
		return nil, err
	}
	wanted.Namespace = ""
	if err := refusal(&wanted, nil); err != nil {
		return nil, err
	}
	switch {
	case wanted.ResourceVersion != "":
		return nil, apierrors.NewInternalError(errors.New("resourceVersion should not be set on objects to be created"))
	case k.pool(wanted.Name) != nil:
		return nil, apierrors.NewAlreadyExists(poolResource, wanted.Name)
	case dryRun(request):
		return wanted, nil
	}
	k.addPool(wanted, kubesim.ManagerOf(request), k.now())
	return k.poolTable.Get("", wanted.Name), nil
}

func (k *Karpenter) addPool(wanted nodePool, manager string, at time.Time) *pool {
	wanted.UID, wanted.CreationTimestamp, wanted.DeletionTimestamp = k.newUID(), metav1.NewTime(at), nil
	wanted.Generation, wanted.Status = 1, poolStatus{}
	p := &pool{written: at}
	i, _ := k.findPool(wanted.Name)
	k.pools = slices.Insert(k.pools, i, p)
	k.store(p, wanted, manager, "", at)
	return p
}

// store shows a new version of a pool, if it is one.
func (k *Karpenter) store(p *pool, next nodePool, manager, subresource string, at time.Time) {
	next.ResourceVersion, next.ManagedFields = "", p.ManagedFields
	if bytes.Equal(sim.JSON(next), sim.JSON(p.nodePool)) {
		return
	}
	var before kubesim.Leaves
	if p.UID != "" {
		before = leavesOf(p.nodePool)
	}
	p.nodePool = next
	p.managers.Own(manager, subresource, before, leavesOf(next), at)
	p.ManagedFields = p.managers.Entries(groupVersion.String())
	kubesim.Put(k.poolTable, p.nodePool)
}

func leavesOf(p nodePool) kubesim.Leaves {
	p.TypeMeta, p.ObjectMeta = metav1.TypeMeta{}, metav1.ObjectMeta{Labels: p.Labels, Annotations: p.Annotations}
	return kubesim.LeavesOf(p)
}

func (k *Karpenter) patchPool(request *http.Request, body []byte) (any, error) {
	name := request.PathValue("name")
	if types.PatchType(request.Header.Get("Content-Type")) != types.MergePatchType {
		return nil, apierrors.NewGenericServerResponse(http.StatusUnsupportedMediaType, "patch", poolResource, name, "", 0, false)
	}
	next, err := k.patched(name, body)
	if err != nil || dryRun(request) {
		return next, err
	}
	k.update(next, kubesim.ManagerOf(request))
	return k.poolTable.Get("", name), nil
}

// patched is what a merge patch would make of a pool.
func (k *Karpenter) patched(name string, patch []byte) (nodePool, error) {
	shown, found := k.poolTable.Get("", name).(*nodePool)
	if !found {
		return nodePool{}, apierrors.NewNotFound(poolResource, name)
	}
	merged, err := jsonpatch.MergePatch(sim.JSON(shown), patch)
	if err != nil {
		return nodePool{}, err
	}
	next, err := decodePool(merged)
	if err != nil {
		return next, err
	}
	if next.ResourceVersion != "" && next.ResourceVersion != shown.ResourceVersion {
		return next, apierrors.NewConflict(poolResource, name, errors.New("the object has been modified; please apply your changes to the latest version and try again"))
	}
	next.Status, next.Generation = shown.Status, shown.Generation
	next.CreationTimestamp, next.DeletionTimestamp = shown.CreationTimestamp, shown.DeletionTimestamp
	if !bytes.Equal(sim.JSON(next.Spec), sim.JSON(shown.Spec)) {
		next.Generation++
	}
	return next, refusal(&next, shown)
}

func (k *Karpenter) update(next nodePool, manager string) {
	p := k.pool(next.Name)
	if next.Generation != p.Generation {
		p.written = k.now()
	}
	k.store(p, next, manager, "", k.now())
}

// deletion reads a delete's options, and holds the object to their preconditions.
func deletion(table *kubesim.Table, request *http.Request, body []byte) (options metav1.DeleteOptions, found metav1.Object, err error) {
	resource, name := table.WithResource(table.Plural).GroupResource(), request.PathValue("name")
	if len(body) > 0 {
		if err := json.Unmarshal(body, &options); err != nil {
			return options, nil, err
		}
	}
	if dryRun(request) {
		options.DryRun = []string{metav1.DryRunAll}
	}
	found = table.Get("", name)
	switch asked := cmp.Or(options.Preconditions, &metav1.Preconditions{}); {
	case found == nil:
		err = apierrors.NewNotFound(resource, name)
	case asked.UID != nil && *asked.UID != found.GetUID():
		err = apierrors.NewConflict(resource, name, fmt.Errorf("the UID in the precondition (%s) does not match the UID in record (%s)", *asked.UID, found.GetUID()))
	case asked.ResourceVersion != nil && *asked.ResourceVersion != found.GetResourceVersion():
		err = apierrors.NewConflict(resource, name, errors.New("the ResourceVersion in the precondition does not match the one in record"))
	}
	return options, found, err
}

// deletePool also does the garbage collector's part, which needs no Karpenter.
func (k *Karpenter) deletePool(request *http.Request, body []byte) (any, error) {
	options, found, err := deletion(k.poolTable, request, body)
	if err != nil || len(options.DryRun) > 0 || found.GetDeletionTimestamp() != nil {
		return found, err
	}
	p, policy := k.pool(found.GetName()), *cmp.Or(options.PropagationPolicy, new(metav1.DeletePropagationBackground))
	p.orphans = policy == metav1.DeletePropagationOrphan
	next := p.nodePool
	if policy == metav1.DeletePropagationForeground {
		next.Finalizers = append(slices.Clone(next.Finalizers), metav1.FinalizerDeleteDependents)
	}
	if len(next.Finalizers) == 0 {
		k.dropPool(p)
		return metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusSuccess}, nil
	}
	next.DeletionTimestamp, next.Generation = new(metav1.NewTime(k.now())), next.Generation+1
	k.update(next, kubesim.ManagerOf(request))
	return k.poolTable.Get("", p.Name), nil
}

func (k *Karpenter) dropPool(p *pool) {
	if !p.orphans {
		k.deleteClaimsOf(p)
	}
	k.pools = slices.DeleteFunc(k.pools, func(other *pool) bool { return other == p })
	k.poolTable.Remove("", p.Name)
}

func (k *Karpenter) deleteClaimsOf(p *pool) (left int) {
	for _, c := range k.claimsOf(p.Name) {
		k.markDeleted(c)
		k.show(c)
		left++
	}
	return left
}

// collectGarbage ends the deletions that finalizers have held up.
func (k *Karpenter) collectGarbage() {
	for _, p := range slices.Clone(k.pools) {
		if p.DeletionTimestamp == nil {
			continue
		}
		foreground := slices.Equal(p.Finalizers, []string{metav1.FinalizerDeleteDependents})
		if len(p.Finalizers) == 0 || foreground && k.deleteClaimsOf(p) == 0 {
			k.dropPool(p)
		}
	}
}

func (k *Karpenter) deleteClaim(request *http.Request, body []byte) (any, error) {
	options, found, err := deletion(k.claimTable, request, body)
	if err != nil || len(options.DryRun) > 0 {
		return found, err
	}
	c := sim.Find(k.claims, func(c *claim) bool { return c.name == found.GetName() })
	if !k.up() && !c.deleting() {
		k.deletedWhileDown = append(k.deletedWhileDown, c.name)
	}
	k.markDeleted(c)
	k.show(c)
	return k.claimTable.Get("", c.name), nil
}
