package eks

import (
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// seenGroups remembers, by id, what never changes of the node groups that have been read, to spare a call for each.
type seenGroups struct {
	mu   sync.Mutex
	byID map[string]seenGroup
}

type seenGroup struct {
	cluster               string
	scalingNames, subnets []string
}

func (s *seenGroups) note(g *group) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byID == nil {
		s.byID = map[string]seenGroup{}
	}
	s.byID[g.id()] = seenGroup{aws.ToString(g.ClusterName), g.scalingNames(), g.Subnets}
}

func (s *seenGroups) scalingNamesOf(id string) (names []string, known bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen, known := s.byID[id]
	return seen.scalingNames, known
}

// subnetsIn may repeat some. A cluster's own subnets are its control plane's, and its nodes often have others.
func (s *seenGroups) subnetsIn(cluster string) (ids []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, seen := range s.byID {
		if seen.cluster == cluster {
			ids = append(ids, seen.subnets...)
		}
	}
	return ids
}
