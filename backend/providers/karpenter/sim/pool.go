package karpentersim

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kubesim "pooldeck/backend/kube/sim"
	"pooldeck/backend/sim"
)

type pool struct {
	nodePool
	managers kubesim.Managers
	// written is when its generation last moved.
	written time.Time
	orphans bool

	// claims are gathered anew in each pass.
	claims []*claim
	hash   string
	view   poolView
	shown  poolView
	// launches are the last four that ended, each with its reason if it timed out.
	launches []string

	troubles
	soldOutUntil time.Time
	// demand is the Deployment that is tied to it.
	demand kubesim.Workload
}

// troubles are what tests and the demo have wrong with a pool.
type troubles struct {
	noCapacity, neverRegisters bool
	launchFailure              string
	lateBy                     *time.Duration
	lateAt                     time.Time
}

// poolView is all that a pool's status is built from.
type poolView struct {
	observed            int64
	invalid, classFault string
	health              metav1.ConditionStatus
	unhealthy           string
	use                 usage
	counted             bool
	quirks              sim.Quirks
}

// usage is the capacity of some machines.
type usage struct {
	kubesim.Size
	nodes int
}

func (u usage) with(instanceType string) usage {
	return usage{u.Plus(kubesim.Capacity(instanceType)), u.nodes + 1}
}

// resources are what a limit can bound.
func (u usage) resources() corev1.ResourceList {
	list := u.capacity()
	list["nodes"] = *resource.NewQuantity(int64(u.nodes), resource.DecimalSI)
	return list
}

func (u usage) capacity() corev1.ResourceList {
	list := u.Resources()
	list[corev1.ResourcePods] = *resource.NewQuantity(int64(u.nodes)*kubesim.PodsPerNode, resource.DecimalSI)
	list[corev1.ResourceEphemeralStorage] = *resource.NewQuantity(int64(u.nodes)*20<<30, resource.BinarySI)
	return list
}

// useOf leaves out the claims that are being deleted or replaced, though their nodes still run.
func useOf(claims []*claim) (u usage) {
	for _, c := range claims {
		if c.launched() && !c.leaving() {
			u = u.with(c.machine.Type)
		}
	}
	return u
}

func (p *pool) count() { p.view.use, p.view.counted = useOf(p.claims), true }

// allows reports whether a use is within the limits. A limit on what no machine has holds nothing back.
func (p *pool) allows(u usage) bool {
	used := u.resources()
	for name, raw := range p.Spec.Limits {
		limit, _ := quantity(raw)
		if amount, has := used[corev1.ResourceName(name)]; has && amount.Cmp(limit) > 0 {
			return false
		}
	}
	return true
}

func (p *pool) static() bool { return p.Spec.Replicas != nil }

func (p *pool) ready() bool {
	return p.view.observed == p.Generation && p.view.invalid == "" && p.view.classFault == "" && p.DeletionTimestamp == nil
}

// hash covers all of a template but its requirements, and sees no order in taints and no empty list.
func (t template) hash() string {
	sum := fnv.New64()
	fmt.Fprint(sum, t.Metadata, spelled(t.Spec.Taints), spelled(t.Spec.StartupTaints), t.Spec.NodeClassRef, t.Spec.ExpireAfter, t.Spec.TerminationGracePeriod)
	return strconv.FormatUint(sum.Sum64(), 10)
}

func spelled(taints []corev1.Taint) (texts []string) {
	for _, taint := range taints {
		texts = append(texts, sim.SpellTaint(taint.Key, taint.Value, string(taint.Effect)))
	}
	slices.Sort(texts)
	return texts
}

func (k *Karpenter) observe(p *pool) {
	if p.view.observed != p.Generation && k.plane.Reached(p.written.Add(k.plane.Step()/5)) {
		k.accept(p, k.now())
	}
	if p.view.observed == p.Generation {
		fault, exists := k.classFaults[p.Spec.Template.Spec.NodeClassRef.Name]
		if !exists {
			fault = classNotFound
		}
		p.view.classFault = fault
	}
}

// accept takes in a new generation, which forgets how launches have gone.
func (k *Karpenter) accept(p *pool, at time.Time) {
	p.view.observed, p.view.invalid, p.view.health, p.launches = p.Generation, p.Spec.Template.runtimeFault(), metav1.ConditionUnknown, nil
	p.hash = p.Spec.Template.hash()
	next := p.nodePool
	next.Annotations = merged(next.Annotations, p.hashAnnotations())
	k.store(p, next, controllerName, "", at)
}

func (p *pool) hashAnnotations() map[string]string {
	return map[string]string{hashKey: p.hash, hashVersionKey: "v3"}
}

func merged(layers ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return all
}

// noteLaunch takes the reason for which a launch timed out, or "" for one whose node came.
func (p *pool) noteLaunch(failure string) {
	p.launches = append(p.launches[max(len(p.launches)-3, 0):], failure)
	switch sick := sim.Count(p.launches, func(reason string) bool { return reason != "" }) >= 2; {
	case sick && failure != "":
		p.view.health, p.view.unhealthy = metav1.ConditionFalse, failure
	case !sick && failure == "":
		p.view.health = metav1.ConditionTrue
	}
}

const (
	classNotFound      = "NodeClassNotFound"
	registrationFailed = "RegistrationFailed"
)

// messages go with reasons. A class that lacks something says so in its Ready condition, which a pool copies.
var messages = map[string]string{
	classNotFound: "NodeClass not found on cluster", registrationFailed: "Failed to register node",
	"UnhealthyDependents": "ValidationSucceeded=False, AMIsReady=False",
}

// report writes the status, if it has changed.
func (k *Karpenter) report(p *pool, at time.Time) {
	p.view.quirks = k.quirks
	if p.view == p.shown || p.view.observed == 0 {
		return
	}
	p.shown = p.view
	next := p.nodePool
	next.Status = poolStatus{Conditions: slices.Clone(next.Status.Conditions)}
	for _, one := range p.view.conditions() {
		one.ObservedGeneration, one.LastTransitionTime = p.view.observed, metav1.NewTime(at)
		meta.SetStatusCondition(&next.Status.Conditions, one)
	}
	if p.view.counted && !k.quirks.NoCounts {
		next.Status.Nodes, next.Status.Resources = new(p.view.use.nodes), map[string]string{}
		for name, amount := range p.view.use.resources() {
			next.Status.Resources[string(name)] = amount.String()
		}
	}
	k.store(p, next, controllerName, "status", at)
}

func (v poolView) conditions() []metav1.Condition {
	valid, class, health := met("ValidationSucceeded"), met("NodeClassReady"), met("NodeRegistrationHealthy")
	if v.invalid != "" {
		valid = unmet(valid.Type, metav1.ConditionFalse, "NodePoolValidationFailed", v.invalid)
	}
	if v.classFault != "" {
		class = unmet(class.Type, metav1.ConditionFalse, v.classFault, cmp.Or(messages[v.classFault], "the node class is not ready: "+v.classFault))
	}
	switch v.health {
	case metav1.ConditionUnknown:
		health = awaited(health.Type)
	case metav1.ConditionFalse:
		health = unmet(health.Type, v.health, v.unhealthy, cmp.Or(messages[v.unhealthy], launchMessage))
	}
	ready := readiness(valid, class)
	if v.quirks.Status != "" {
		ready = unmet(ready.Type, metav1.ConditionStatus(v.quirks.Status), v.quirks.Status, "")
	}
	return []metav1.Condition{valid, class, health, ready}
}
