package karpentersim

import (
	"slices"

	"pooldeck/backend/sim"
)

// controller is the side of Karpenter that its cluster calls.
type controller struct{ *Karpenter }

func (k controller) Begin() {
	for _, spec := range k.options.Pools {
		k.seed(spec)
	}
}

func (k controller) Machines() []sim.Machine {
	machines := make([]sim.Machine, 0, len(k.claims))
	for _, c := range k.claims {
		if c.launched() {
			machines = append(machines, c.machine)
		}
	}
	return machines
}

func (k controller) Reconcile() bool {
	k.changed = false
	up := k.up()
	k.lease.follow(up, k.now())
	if up {
		k.work()
	}
	for _, c := range k.claims {
		k.show(c)
	}
	k.collectGarbage()
	k.expireEvents()
	return k.changed
}

func (k *Karpenter) up() bool {
	return !k.stopped && (k.options.Host == "" || k.plane.HasReadyNode(k.options.Host))
}

func (k *Karpenter) work() {
	for _, c := range slices.Clone(k.claims) {
		k.follow(c)
	}
	var own []*pool
	for _, p := range k.pools {
		p.claims = nil
		// Another controller's pools are not its business.
		if p.Spec.Template.Spec.NodeClassRef.Group == k.options.Flavour.classGroup {
			own = append(own, p)
			k.observe(p)
		}
	}
	for _, c := range k.claims {
		if p := k.pool(c.pool); p != nil {
			p.claims = append(p.claims, c)
		}
	}
	// Until every claim has a machine, the controller does not trust its picture of the cluster.
	synced := !slices.ContainsFunc(k.claims, func(c *claim) bool { return !c.launched() })
	for _, p := range own {
		k.markDrift(p)
		k.landLateLaunch(p)
		if synced && p.ready() {
			k.keepReplicas(p)
			k.replaceDrifted(p)
		}
	}
	// Pods that are about to be placed or evicted are for the next pass.
	if synced && !k.changed {
		k.provision(own)
	}
	for _, p := range own {
		if synced {
			p.count()
		}
		k.report(p, k.now())
	}
}
