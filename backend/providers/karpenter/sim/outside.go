package karpentersim

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	kubesim "pooldeck/backend/kube/sim"
	"pooldeck/backend/sim"
)

// What tests, and other actors in the sandbox, see and do without the API.

// Pools is the truth about every NodePool, by name. Nodes counts those that are being deleted too.
// Busy lasts until the controller has seen the latest change; nodes come and go after that.
func (k *Karpenter) Pools() (pools []sim.Pool) {
	k.plane.Look(func() {
		nodes := map[string]int{}
		for _, c := range k.claims {
			if c.hasNode(k.now()) {
				nodes[c.pool]++
			}
		}
		for _, p := range k.pools {
			truth := p.truth()
			truth.Key = sim.Key{Region: k.options.Region, Cluster: k.options.Cluster, Name: k.options.Prefix + p.Name}
			truth.Nodes, truth.Busy = nodes[p.Name], p.view.observed != p.Generation
			pools = append(pools, truth)
		}
	})
	return pools
}

func (c *claim) hasNode(now time.Time) bool { return c.launched() && c.machine.Registered(now) }

func (p *pool) truth() sim.Pool {
	truth := sim.Pool{
		UID: string(p.UID), Min: -1, Desired: *cmp.Or(p.Spec.Replicas, new(-1)), Max: -1,
		Taints: spelled(p.Spec.Template.Spec.Taints), Labels: maps.Clone(p.Spec.Template.Metadata.Labels), Record: p.Annotations[recordKey],
	}
	if len(p.Spec.Limits) > 0 {
		truth.Limits = map[string]string{}
	}
	for name, raw := range p.Spec.Limits {
		truth.Limits[name] = strings.Trim(string(raw), `"`)
	}
	rest, annotations := p.Spec, merged(p.Annotations)
	rest.Limits, rest.Replicas, rest.Template.Spec.Taints, rest.Template.Metadata.Labels = nil, nil, nil, nil
	maps.DeleteFunc(annotations, func(key, _ string) bool { return key == recordKey || key == hashKey || key == hashVersionKey })
	truth.Rest = string(sim.JSON([]any{rest, merged(p.Labels), annotations}))
	return truth
}

// Claim is a NodeClaim as tests see it.
type Claim struct {
	// Node and ProviderID are given even if the machine never joins.
	Name, UID, Node, ProviderID           string
	Joined, Dead, Spot, Drifted, Deleting bool
}

// Claims lists those with a pool's label, oldest first. The pool may be gone.
func (k *Karpenter) Claims(pool string) (claims []Claim) {
	k.plane.Look(func() {
		for _, c := range k.claimsOf(pool) {
			claims = append(claims, Claim{
				Name: c.name, UID: string(c.uid), Node: c.machine.Name, ProviderID: c.machine.ProviderID, Joined: c.hasNode(k.now()), Dead: c.machine.Dead(k.now()),
				Spot: c.machine.Labels[capacityLabel] == "spot", Drifted: c.drift != "", Deleting: c.deleting(),
			})
		}
	})
	return claims
}

// Machines lists a pool's claims as other clouds list instances. State is Launching, Running or Deleting.
func (k *Karpenter) Machines(pool string) (machines []sim.Instance) {
	for _, c := range k.Claims(pool) {
		state := "Launching"
		switch {
		case c.Deleting:
			state = "Deleting"
		case c.Joined:
			state = "Running"
		}
		machines = append(machines, sim.Instance{ID: path.Base(c.ProviderID), Node: c.Node, ProviderID: c.ProviderID, State: state, Joined: c.Joined, Dead: c.Dead})
	}
	return machines
}

// Manifest is a pool as the API would give it, or null.
func (k *Karpenter) Manifest(pool string) (manifest json.RawMessage) {
	k.plane.Look(func() { manifest = sim.JSON(k.poolTable.Get("", pool)) })
	return manifest
}

// DeletedWhileDown names the claims that a caller deleted while the controller was down.
func (k *Karpenter) DeletedWhileDown() (claims []string) {
	k.plane.Look(func() { claims = slices.Clone(k.deletedWhileDown) })
	return claims
}

// withPool runs act, if the pool exists.
func (k *Karpenter) withPool(name string, act func(*pool)) {
	k.plane.Do(func() {
		if p := k.pool(name); p != nil {
			act(p)
		}
	})
}

// AddPool adds a pool whose name is free. Its pods are Ready a step later.
func (k *Karpenter) AddPool(spec PoolSpec) { k.plane.Do(func() { k.seed(spec) }) }

// SetWorkload adds a Deployment, or changes its replicas and budget.
func (k *Karpenter) SetWorkload(w kubesim.Workload) { k.plane.Do(func() { k.plane.SetWorkload(w) }) }

// SetPods scales the Deployment apps/POOL-worker, which is tied to the pool.
func (k *Karpenter) SetPods(pool string, replicas int) {
	k.editDemand(pool, func(w *kubesim.Workload) { w.Replicas = replicas })
}

// SetBudget gives apps/POOL-worker a disruption budget of its name. 0 removes it.
func (k *Karpenter) SetBudget(pool string, minAvailable int) {
	k.editDemand(pool, func(w *kubesim.Workload) { w.MinAvailable = minAvailable })
}

func (k *Karpenter) editDemand(name string, edit func(*kubesim.Workload)) {
	k.withPool(name, func(p *pool) {
		if p.demand.Name == "" {
			p.demand = p.workload(p.Name+"-worker", podSize)
		}
		edit(&p.demand)
		k.plane.SetWorkload(p.demand)
	})
}

// SetDoNotDisrupt starts or ends the one pod of apps/POOL-job, which has that annotation.
func (k *Karpenter) SetDoNotDisrupt(name string, present bool) {
	k.withPool(name, func(p *pool) {
		w := p.workload(p.Name+"-job", kubesim.Size{CPU: 100, Memory: 128})
		w.Annotations = map[string]string{doNotDisruptKey: "true"}
		if present {
			w.Replicas = 1
		}
		k.plane.SetWorkload(w)
	})
}

// SetDown stops the controller, as a crash would, or starts it again.
func (k *Karpenter) SetDown(down bool) { k.plane.Do(func() { k.stopped = down }) }

// SetNoCapacity decides whether a pool's launches find no machine.
func (k *Karpenter) SetNoCapacity(name string, none bool) {
	k.withPool(name, func(p *pool) { p.noCapacity = none })
}

// SetLaunchFailure has a pool's new claims stay unlaunched for that reason, such as Unauthorized. "" ends that.
func (k *Karpenter) SetLaunchFailure(name, reason string) {
	k.withPool(name, func(p *pool) { p.launchFailure = reason })
}

// SetNeverRegisters decides whether the machines that a pool launches from now on stay out of the cluster.
func (k *Karpenter) SetNeverRegisters(name string, never bool) {
	k.withPool(name, func(p *pool) { p.neverRegisters = never })
}

// BreakClass makes a pool's node class not Ready for a reason, such as NodeClassNotFound. "" mends it.
func (k *Karpenter) BreakClass(name, reason string) {
	k.withPool(name, func(p *pool) { k.classFaults[p.Spec.Template.Spec.NodeClassRef.Name] = reason })
}

// LaunchLate has one more claim appear, so long after the controller has next seen a cpu limit of 0.
func (k *Karpenter) LaunchLate(name string, after time.Duration) {
	k.withPool(name, func(p *pool) { p.lateBy = &after })
}

// KillNode stops the kubelet of a claim's node as of since, and reports whether there is such a claim.
func (k *Karpenter) KillNode(claimName string, since time.Time) (found bool) {
	k.plane.Do(func() {
		if c := sim.Find(k.claims, func(c *claim) bool { return c.name == claimName }); c != nil {
			c.machine.DeadSince, found = since, true
		}
	})
	return found
}

// SetQuirks puts Status in place of the status of each pool's Ready condition. NoCounts leaves out its sums.
func (k *Karpenter) SetQuirks(quirks sim.Quirks) { k.plane.Do(func() { k.quirks = quirks }) }

// Patch sends a merge patch as kubectl would.
func (k *Karpenter) Patch(pool, patch string) (err error) {
	k.plane.Do(func() { err = k.edit(pool, []byte(patch)) })
	return err
}

func (k *Karpenter) edit(pool string, patch []byte) error {
	next, err := k.patched(pool, patch)
	if err == nil {
		k.update(next, "kubectl-patch")
	}
	return err
}

// setting is a merge patch that sets the value at a path, or removes it if that is "".
func setting(value string, path ...string) string {
	patch := "null"
	if value != "" {
		patch = string(sim.JSON(value))
	}
	for _, name := range slices.Backward(path) {
		patch = "{" + string(sim.JSON(name)) + ":" + patch + "}"
	}
	return patch
}

// SetLimit changes one limit, or with "" removes it, and reports whether the CRD allows that.
func (k *Karpenter) SetLimit(pool, resource, limit string) bool {
	return k.Patch(pool, setting(limit, "spec", "limits", resource)) == nil
}

// SetRecord edits a pool's suspend record; "" removes it.
func (k *Karpenter) SetRecord(pool, text string) {
	_ = k.Patch(pool, setting(text, "metadata", "annotations", recordKey))
}

// PlantSecret annotates a pool, and leaves the secret in kubectl's copy of it too.
func (k *Karpenter) PlantSecret(pool, secret string) {
	patch := setting(secret, "metadata", "annotations", "db-password")
	_ = k.Patch(pool, patch)
	_ = k.Patch(pool, setting(patch, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"))
}

// Resize changes a static pool's replicas, and its nodes at once if the controller is up.
func (k *Karpenter) Resize(name string, replicas int) (allowed bool) {
	k.withPool(name, func(p *pool) {
		allowed = k.edit(name, []byte(`{"spec":{"replicas":`+string(sim.JSON(replicas))+`}}`)) == nil
		if !allowed || !k.up() {
			return
		}
		k.accept(p, k.now())
		p.claims = slices.DeleteFunc(k.claimsOf(name), (*claim).leaving)
		for _, surplus := range p.claims[min(replicas, len(p.claims)):] {
			k.dropClaim(surplus)
		}
		for len(p.claims) < replicas && p.hasRoomFor(len(p.claims)+1) {
			k.addRunning(p, k.now())
		}
	})
	return allowed
}

// Remove deletes a pool and its nodes at once.
func (k *Karpenter) Remove(name string) {
	k.withPool(name, func(p *pool) {
		for _, c := range k.claimsOf(name) {
			k.dropClaim(c)
		}
		k.dropPool(p)
	})
}
