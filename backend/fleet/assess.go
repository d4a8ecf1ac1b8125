package fleet

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/store"
)

// assess adds to what a provider read: suspension, and the findings and health
// that need neither its nodes nor a clock. The cluster is nil if it has not been read.
func (f *Fleet) assess(source *source, cluster *backend.Cluster, read []backend.Pool, seen time.Time) []*backend.Pool {
	if len(read) == 0 {
		return nil
	}
	pools := make([]*backend.Pool, len(read))
	keys := make([]store.PoolKey, len(read))
	for i, pool := range read {
		pool.Provider, pool.Seen = source.Type, seen
		if pool.Ready.Known {
			pool.ReadyFrom = backend.ByCloud
		}
		pool.InstanceTypes = f.shared(pool.InstanceTypes)
		pools[i], keys[i] = &pool, store.KeyOf(&pool)
	}
	local, err := f.store.Records(keys)
	for i, pool := range pools {
		if err != nil && pool.RecordText == "" && pool.Sizes.AtZero() {
			pool.Gaps = append(slices.Clip(pool.Gaps), "Suspend records on this machine could not be read: "+err.Error())
		}
		f.setSuspension(pool, local[keys[i]])
		found := slices.Concat(poolFindings(pool), clusterFindings(pool, cluster))
		if pool.Suspended() && (pool.State == backend.StateActive || pool.State == backend.StateUnknown) {
			pool.State = backend.StateSuspended
		}
		addIssues(pool, found)
	}
	return pools
}

// shared gives equal lists one copy. Sorting or filtering 10,000 pools is
// otherwise mostly a wait for memory.
func (f *Fleet) shared(list []string) []string {
	if len(list) == 0 {
		return list
	}
	kept, _ := f.lists.LoadOrStore(strings.Join(list, "\x00"), slices.Clip(list))
	return kept.([]string)
}

func addIssues(pool *backend.Pool, issues []backend.Issue) {
	var health backend.Health
	pool.Issues, health = grade(slices.Concat(pool.Issues, issues), pool.State, pool.Status)
	setHealth(pool, health)
}

func setHealth(pool *backend.Pool, health backend.Health) {
	if health != pool.Health {
		pool.Health = health
		pool.SearchText = filter.SearchText(pool)
	}
}

// withPools is a cluster made as sick as its worst pool. Pools that were not read are not healthy.
func withPools(cluster *backend.Cluster, pools []*backend.Pool, allRead bool) *backend.Cluster {
	summed := *cluster
	if summed.Partial = !allRead; summed.Partial && summed.Health == backend.HealthOK {
		summed.Health = backend.HealthUnknown
	}
	if len(pools) == 0 {
		return &summed
	}
	worst := slices.MinFunc(pools, func(a, b *backend.Pool) int { return cmp.Compare(a.Health.Rank(), b.Health.Rank()) })
	if worst.Health.Rank() >= summed.Health.Rank() {
		return &summed
	}
	summed.Health = worst.Health
	if len(worst.Issues) > 0 {
		issue := worst.Issues[0]
		summed.Issues = slices.Insert(slices.Clip(cluster.Issues), 0, backend.Issue{
			Severity: issue.Severity, Code: "PoolInTrouble", Since: issue.Since, OrEarlier: issue.OrEarlier,
			Cause: "Its pool " + worst.Pool + " is in trouble: " + issue.Headline(), Hint: "Look at that pool.",
		})
	}
	return &summed
}

func assessCluster(cluster *backend.Cluster, provider string, seen time.Time) {
	cluster.Provider, cluster.Seen = provider, seen
	cluster.Issues, cluster.Health = grade(slices.Clone(cluster.Issues), cluster.State, cluster.Status)
}

// grade puts the worst issue first, and sums them up.
func grade(issues []backend.Issue, state backend.State, status string) ([]backend.Issue, backend.Health) {
	if state == backend.StateFailed && !slices.ContainsFunc(issues, isFailing) {
		issues = append(issues, backend.Issue{
			Severity: backend.HealthFailing, Code: status,
			Cause: "The cloud reports it as " + status + ".", Hint: "Look through its events for the reason.",
		})
	}
	slices.SortStableFunc(issues, func(a, b backend.Issue) int { return cmp.Compare(rankOf(a), rankOf(b)) })
	switch {
	case len(issues) > 0 && isFailing(issues[0]):
		return issues, backend.HealthFailing
	case len(issues) > 0:
		return issues, backend.HealthWarning
	case state == backend.StateUnknown:
		return nil, backend.HealthUnknown
	}
	return nil, backend.HealthOK
}

func rankOf(issue backend.Issue) int {
	if issue.Hearsay {
		return 2*issue.Severity.Rank() + 1
	}
	return 2 * issue.Severity.Rank()
}

func isFailing(issue backend.Issue) bool { return issue.Severity == backend.HealthFailing }
