package kube

import (
	"cmp"
	"slices"
)

// room is a node's free capacity.
type room struct {
	site
	free amounts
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
			if rules.allows(candidate.site) {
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

// rehome packs pods into rooms, and returns those that are left over. Pods
// with the fewest choices go first, and among them the largest.
func rehome(pods []*pod, rooms []*room) map[*pod]bool {
	finder := newRoomFinder(rooms)
	type mover struct {
		*pod
		choices int
	}
	queue := make([]mover, len(pods))
	for i, p := range pods {
		queue[i] = mover{p, len(finder.allowedFor(p.placement))}
	}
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
