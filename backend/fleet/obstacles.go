package fleet

import (
	"slices"
	"strings"
	"unicode"

	"pooldeck/backend"
)

// Obstacle is one reason that a source's clusters have not said all that they could.
type Obstacle struct {
	// Err is as the first of the clusters gave it.
	Err      *backend.Error
	Clusters []string
	// Partial is true where the nodes were read all the same.
	Partial bool
	// Unseen is set where what is lost is all the pools of a kind.
	Unseen backend.PoolKind
	cause  string
}

// Effect says, in a sentence, what is lost by it and where.
func (o Obstacle) Effect() string {
	if o.Unseen != backend.Managed {
		return "Cannot see the " + o.Unseen.Plural() + " of " + backend.Some(o.Clusters) + "."
	}
	if o.Partial {
		return "Not all is read in " + backend.Some(o.Clusters) + "."
	}
	return "Ready counts in " + backend.Some(o.Clusters) + " are the cloud's word (~), or unknown."
}

func (o Obstacle) String() string { return o.Effect() + " Why: " + o.Err.Error() }

// Obstacles gives each cause once, however many of the pools' clusters it stops.
func Obstacles(pools []*backend.Pool) (obstacles []Obstacle) {
	noted := map[*backend.Error]backend.Ref{}
	note := func(pool *backend.Pool, err *backend.Error, partial bool) {
		if err == nil || noted[err] == pool.ClusterRef() {
			return
		}
		noted[err] = pool.ClusterRef()
		obstacles = withObstacle(obstacles, Obstacle{Err: err, Partial: partial}, pool.Cluster)
	}
	for _, pool := range pools {
		if pool.Stale {
			continue
		}
		note(pool, pool.Unasked, false)
		if pool.Inside != nil {
			for _, err := range pool.Inside.Limits {
				note(pool, err, true)
			}
		}
	}
	return obstacles
}

// unseenKinds leaves out the clusters whose other pools already say that they are out of reach. It needs Fleet.mu.
func (s *source) unseenKinds() (obstacles []Obstacle) {
	for _, region := range s.regions {
		for _, rows := range region.clusters {
			for _, kind := range kindsListedApart {
				read := rows.reads[kind]
				switch {
				case read.failure == nil, rows.cluster.Context != "" && read.failure != ErrCloudOnly:
				case kind == backend.SelfManaged, read.hides(rows.cluster), len(rows.pools) == 0 && read.failure.Kind != backend.KindUnsupported:
					obstacles = withObstacle(obstacles, Obstacle{Err: read.failure, Partial: true, Unseen: kind}, rows.cluster.Cluster)
				}
			}
		}
	}
	return obstacles
}

// withObstacle adds a cluster to the obstacle that has the same cause, or else to a new one.
func withObstacle(obstacles []Obstacle, met Obstacle, cluster string) []Obstacle {
	met.cause = string(met.Unseen) + causeOf(met.Err, cluster)
	i := slices.IndexFunc(obstacles, func(o Obstacle) bool { return o.cause == met.cause })
	if i < 0 {
		i, obstacles = len(obstacles), append(obstacles, met)
	}
	if !slices.Contains(obstacles[i].Clusters, cluster) {
		obstacles[i].Clusters = append(obstacles[i].Clusters, cluster)
	}
	return obstacles
}

// awaited names the clusters that are yet to answer. A cluster's pools lie together.
func awaited(pools []*backend.Pool) (clusters []string) {
	var last backend.Ref
	for _, pool := range pools {
		if !pool.Stale && pool.Inside == nil && pool.Unasked == nil && pool.ClusterRef() != last {
			clusters, last = append(clusters, pool.Cluster), pool.ClusterRef()
		}
	}
	return clusters
}

// causeOf is a failure without the names and addresses that differ from cluster to cluster.
func causeOf(err *backend.Error, cluster string) string {
	words := slices.DeleteFunc(strings.Fields(err.Message), func(word string) bool {
		return strings.Trim(word, `,;:"`) == cluster || strings.ContainsFunc(word, unicode.IsDigit)
	})
	return string(err.Kind) + " " + err.Code + " " + strings.Join(words, " ")
}
