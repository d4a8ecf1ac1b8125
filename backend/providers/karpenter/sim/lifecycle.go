package karpentersim

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	kubesim "pooldeck/backend/kube/sim"
)

const (
	launchTimeout       = 5 * time.Minute
	registrationTimeout = 15 * time.Minute
	// podGrace is how long before a claim's deadline its pods are deleted.
	podGrace = 30 * time.Second
)

// follow takes a claim to its next step, if that is due.
func (k *Karpenter) follow(c *claim) {
	if !c.deleting() {
		k.start(c)
	}
	if c.deleting() {
		k.terminate(c)
	}
}

func (k *Karpenter) start(c *claim) {
	ended := func(failure string) {
		if p := k.pool(c.pool); p != nil {
			p.noteLaunch(failure)
		}
		if failure != "" {
			k.markDeleted(c)
		}
	}
	switch {
	case !c.launched():
		if k.plane.Reached(c.created.Add(launchTimeout)) {
			ended(c.launchFailure)
		}
	case !c.machine.Registered(k.now()):
		if k.plane.Reached(c.created.Add(registrationTimeout)) {
			ended(registrationFailed)
		}
	case c.registered.IsZero():
		c.registered = k.now()
		ended("")
	}
	if !c.registered.IsZero() && c.initialized.IsZero() && k.plane.Reached(c.machine.Ready) {
		c.initialized = k.now()
	}
}

// terminate drains a node, ends its machine, and lets the Node and the claim go.
func (k *Karpenter) terminate(c *claim) {
	step := k.plane.Step()
	if c.draining.IsZero() {
		c.draining, k.changed = k.now(), true
		c.machine.ShutDown(k.now())
		c.machine.Taints = append(slices.Clone(c.machine.Taints), disruptedTaint)
	}
	if c.drained.IsZero() && k.drain(c) && k.plane.Reached(c.draining.Add(step)) {
		c.drained = k.now()
	}
	if !c.launched() || !c.drained.IsZero() && k.plane.Reached(c.drained.Add(step)) {
		k.dropClaim(c)
	}
}

func (k *Karpenter) dropClaim(c *claim) {
	k.claims = slices.DeleteFunc(k.claims, func(other *claim) bool { return other == c })
	k.claimTable.Remove("", c.name)
	k.markDeleted(c)
	k.changed = true
}

// drain evicts what it may, and reports whether the node is empty.
func (k *Karpenter) drain(c *claim) bool {
	pods, deadline := k.plane.PodsOn(c.machine.Name), c.deadline()
	forced := len(pods) > 0 && !deadline.IsZero() && k.plane.Reached(deadline.Add(-podGrace))
	for _, pod := range pods {
		if !pod.Stopping() && (forced || !k.holds(pod)) {
			k.plane.Delete(pod)
			k.changed = true
		}
	}
	if len(pods) > 0 {
		// A healthy drain says the same.
		k.emit(c.nodeReference(), corev1.EventTypeWarning, "FailedDraining", fmt.Sprintf("Failed to drain node, %d pods are waiting to be evicted", len(pods)))
	}
	return len(pods) == 0
}

func (k *Karpenter) holds(pod kubesim.Pod) bool { return k.whyHeld(pod) != "" }

func (k *Karpenter) whyHeld(pod kubesim.Pod) string {
	switch {
	case pod.Annotation(doNotDisruptKey) == "true":
		return fmt.Sprintf("Pod has %q annotation (Pod=%s/%s)", doNotDisruptKey, pod.Reference().Namespace, pod.Reference().Name)
	case k.plane.Guarded(pod):
		return "Pdb prevents pod evictions"
	}
	return ""
}

// newClaim adds a claim for a machine, which is launched at that time.
func (k *Karpenter) newClaim(p *pool, offered offer, at time.Time) *claim {
	c := &claim{
		pool: p.Name, uid: k.newUID(), owner: p.UID, created: at, spec: p.Spec.Template.Spec,
		annotations: merged(p.Spec.Template.Metadata.Annotations, p.hashAnnotations()),
	}
	c.name, c.machine = p.Name+"-"+suffix(k.serial), k.named(offered)
	c.machine.Launched = at
	c.spec.TerminationGracePeriod = cmp.Or(c.spec.TerminationGracePeriod, k.options.Flavour.grace)
	k.claims, p.claims, k.changed = append(k.claims, c), append(p.claims, c), true
	return c
}

// suffix looks random, and differs for every serial.
func suffix(serial int) string {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789"
	letters, n := make([]byte, 5), uint64(serial)*7_368_787
	for i := range letters {
		letters[i], n = alphabet[n%uint64(len(alphabet))], n/uint64(len(alphabet))
	}
	return string(letters)
}
