package kube

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"pooldeck/backend"
)

// resourceAmounts are what is asked for or on offer.
type resourceAmounts struct {
	cpu, memory, pods int64
	other             map[corev1.ResourceName]int64 // GPUs, storage and the like
}

func amountsOf(list corev1.ResourceList) resourceAmounts {
	var sum resourceAmounts
	for name, quantity := range list {
		switch {
		case name == corev1.ResourceCPU:
			sum.cpu = quantity.MilliValue()
		case name == corev1.ResourceMemory:
			sum.memory = quantity.Value()
		case name == corev1.ResourcePods:
			sum.pods = quantity.Value()
		case !quantity.IsZero():
			sum.addOther(name, quantity.Value())
		}
	}
	return sum
}

func (a *resourceAmounts) add(more resourceAmounts, times int64) {
	a.cpu += more.cpu * times
	a.memory += more.memory * times
	a.pods += more.pods * times
	for name, amount := range more.other {
		a.addOther(name, amount*times)
	}
}

func (a *resourceAmounts) addOther(name corev1.ResourceName, amount int64) {
	if a.other == nil {
		a.other = map[corev1.ResourceName]int64{}
	}
	a.other[name] += amount
}

func (a resourceAmounts) minus(less resourceAmounts) resourceAmounts {
	a.other = maps.Clone(a.other)
	a.add(less, -1)
	return a
}

// holds reports whether there is room for asked. As in the scheduler, a
// resource that is overdrawn stops only those who ask for it.
func (a *resourceAmounts) holds(asked *resourceAmounts) bool {
	if asked.cpu > max(a.cpu, 0) || asked.memory > max(a.memory, 0) || asked.pods > a.pods {
		return false
	}
	for name, amount := range asked.other {
		if amount > a.other[name] {
			return false
		}
	}
	return true
}

// room is a node's free capacity.
type room struct {
	nodeTraits
	free resourceAmounts
}

// roomFinder matches each placement against the rooms once.
type roomFinder struct {
	rooms   []*room
	allowed map[*placement][]*room
}

func newRoomFinder(rooms []*room) *roomFinder {
	return &roomFinder{rooms: rooms, allowed: map[*placement][]*room{}}
}

func (f *roomFinder) allowedFor(rules *placement) []*room {
	allowed, known := f.allowed[rules]
	if !known {
		for _, candidate := range f.rooms {
			if rules.allows(candidate.nodeTraits) {
				allowed = append(allowed, candidate)
			}
		}
		f.allowed[rules] = allowed
	}
	return allowed
}

func (f *roomFinder) find(p *pod) *room {
	for _, candidate := range f.allowedFor(p.placement) {
		if candidate.free.holds(&p.requests) {
			return candidate
		}
	}
	return nil
}

// pack puts pods into rooms, and returns those that are left over. Pods
// with the fewest choices go first, and among them the largest.
func pack(pods []*pod, rooms []*room) map[*pod]bool {
	finder := newRoomFinder(rooms)
	type mover struct {
		*pod
		choices int
	}
	queue := backend.Map(pods, func(p *pod) mover { return mover{p, len(finder.allowedFor(p.placement))} })
	slices.SortFunc(queue, func(a, b mover) int {
		return cmp.Or(
			cmp.Compare(a.choices, b.choices),
			cmp.Compare(len(b.requests.other), len(a.requests.other)),
			cmp.Compare(b.requests.cpu, a.requests.cpu),
			cmp.Compare(b.requests.memory, a.requests.memory),
			cmp.Compare(a.name, b.name),
		)
	})
	homeless := map[*pod]bool{}
	for _, next := range queue {
		if home := finder.find(next.pod); home != nil {
			home.free.add(next.requests, -1)
		} else {
			homeless[next.pod] = true
		}
	}
	return homeless
}
