package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
)

// lastListed is the fleet as last listed. Completing never calls a cloud.
func (p *program) lastListed() *fleet.Snapshot {
	s, err := p.open()
	if err != nil {
		return &fleet.Snapshot{}
	}
	defer s.close()
	s.fleet.Restore()
	return s.fleet.Snapshot()
}

// completions offers each full address, and once something is typed its tails too.
func completions(addresses []backend.Address, typed string) ([]string, cobra.ShellCompDirective) {
	var offers []string
	for _, address := range addresses {
		tail := address.String()
		for found := tail == backend.Printable(tail); found; _, tail, found = strings.Cut(tail, "/") {
			if strings.HasPrefix(tail, typed) {
				offers = append(offers, tail)
				break
			}
		}
	}
	slices.Sort(offers)
	return slices.Compact(offers), cobra.ShellCompDirectiveNoFileComp
}

func (p *program) completePools(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	pools := p.lastListed().Pools
	offers, directive := completions(backend.Map(pools, func(pool *backend.Pool) backend.Address { return pool.Address }), typed)
	if len(offers) > 0 {
		return offers, directive
	}
	// What is typed may be a name without the prefix of its kind.
	return completions(backend.Map(pools, func(pool *backend.Pool) backend.Address {
		bare := pool.Address
		bare.Pool = pool.Name()
		return bare
	}), typed)
}

// completeLimit offers the usual resources, and those that any listed pool limits.
func (p *program) completeLimit(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	resources := []string{backend.CPU, "memory", backend.Nodes}
	for _, pool := range p.lastListed().Pools {
		resources = append(resources, pool.Sizes.Limits.Resources()...)
	}
	offers := slices.DeleteFunc(backend.Map(resources, func(resource string) string { return resource + "=" }), func(offer string) bool {
		return !strings.HasPrefix(offer, typed) || offer != backend.Printable(offer)
	})
	slices.Sort(offers)
	return slices.Compact(offers), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

func (p *program) completeFirstPool(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return p.completePools(command, args, typed)
}

func (p *program) addClusterFlag(command *cobra.Command, into *string, help string) {
	command.Flags().Var(parsed(into, someText), "cluster", help)
	_ = command.RegisterFlagCompletionFunc("cluster", func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return completions(backend.Map(p.lastListed().Clusters, func(cluster *backend.Cluster) backend.Address { return cluster.Address }), typed)
	})
}
