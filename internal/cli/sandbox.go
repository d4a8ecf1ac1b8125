package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pooldeck/backend"
	"pooldeck/backend/sim"
	"pooldeck/internal/config"
	"pooldeck/internal/sandbox"
)

const (
	sandboxStep      = 2 * time.Second
	mostSandboxPools = 50_000
)

type sandboxRow struct {
	Config string `json:"config"`
	// Webhook is given with --notify. It is made up, and no secret.
	Webhook string `json:"webhook,omitempty"`
}

func (p *program) sandboxCommand() *cobra.Command {
	var options sandbox.Options
	var dir string
	var clouds, faults []string
	command := &cobra.Command{
		Use: "sandbox", Short: "Serve the simulated clouds on loopback, and write a config for them", Args: takes(0, 0),
		Long:    "Serves until it is interrupted. It prints the path of the config, which another pooldeck takes as --config.",
		Example: "  pooldeck sandbox --dir demo --clouds " + config.Types[0] + " --pools 1000 --regions 5 --latency 50ms\n  pooldeck --config demo/config.yaml",
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if err := completeSandboxOptions(&options, clouds, faults); err != nil {
				return usage(err)
			}
			if dir == "" {
				dir, err = os.MkdirTemp("", "pooldeck-sandbox-")
				if err != nil {
					return err
				}
				defer func() { _ = os.RemoveAll(dir) }()
			}
			options.Heard = p.showPost
			served, err := sandbox.Start(dir, options)
			if err != nil {
				return err
			}
			defer served.Close()
			row, variable := sandboxRow{Config: served.Config.Path}, ""
			if options.Notify {
				row.Webhook, variable = served.Chat.URL, sandbox.WebhookVariable+"="+served.Chat.URL+" "
			}
			if err := emit(p, row, func(to io.Writer) { line(to, "%s", row.Config) }); err != nil {
				return err
			}
			p.say("Serving until ctrl+c. In another terminal: %spooldeck --config %s", variable, row.Config)
			<-command.Context().Done()
			return nil
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&dir, "dir", "", "write the config and made-up logins to this `directory` (default a temporary one)")
	flags.StringSliceVar(&clouds, "clouds", nil, "serve only these `TYPES` of "+strings.Join(config.Types, ", "))
	flags.BoolVar(&options.Notify, "notify", false, "have the config post to a simulated chat, and print what that gets")
	flags.IntVar(&options.Pools, "pools", 0, "replace the demo fleet with `N` healthy pools in each cloud")
	flags.IntVar(&options.Clusters, "clusters", 0, "spread those over `N` clusters (default 20 pools to a cluster)")
	flags.IntVar(&options.Regions, "regions", 0, "spread those over `N` regions (default 1)")
	flags.DurationVar(&options.Latency, "latency", 0, "delay every answer by this `time`")
	flags.DurationVar(&options.Step, "step", sandboxStep, "the `time` a node takes to come or go")
	flags.Float64Var(&options.FaultRate, "fault-rate", 0, "the `share` of calls, from 0 to 1, that meet a fault")
	flags.StringSliceVar(&faults, "faults", nil, "the `KINDS` of fault, of "+faultNames()+" (default all)")
	flags.Uint64Var(&options.Seed, "seed", 1, "the `number` that seeds the faults")
	return command
}

func faultNames() string {
	return strings.Join(backend.Map(sim.Faults, func(fault sim.Fault) string { return string(fault) }), ", ")
}

func completeSandboxOptions(options *sandbox.Options, clouds, faults []string) error {
	for _, name := range clouds {
		cloud, err := config.ParseType(name)
		if err != nil {
			return fmt.Errorf("each of --clouds %w", err)
		}
		options.Clouds = append(options.Clouds, cloud)
	}
	for _, name := range faults {
		fault := sim.Fault(strings.ToLower(strings.TrimSpace(name)))
		if !slices.Contains(sim.Faults, fault) {
			return fmt.Errorf("%q is not a fault; use %s", name, faultNames())
		}
		options.Faults = append(options.Faults, fault)
	}
	if len(faults) == 0 {
		options.Faults = sim.Faults
	}
	switch {
	case options.Pools < 0 || options.Pools > mostSandboxPools:
		return fmt.Errorf("--pools must be from 0 to %d", mostSandboxPools)
	case min(options.Clusters, options.Regions) < 0 || max(options.Clusters, options.Regions) > options.Pools:
		return errors.New("--clusters and --regions spread --pools, so they must be from 0 to that number")
	case options.Latency < 0 || options.Step < 0:
		return errors.New("--latency and --step may not be negative")
	case !(options.FaultRate >= 0 && options.FaultRate <= 1):
		return errors.New("--fault-rate must be from 0 to 1")
	case len(faults) > 0 && options.FaultRate == 0:
		return errors.New("--faults needs a --fault-rate, such as 0.1")
	}
	return nil
}

func (p *program) showPost(post sandbox.Post) {
	p.say("The sandbox's chat got:")
	for text := range strings.SplitSeq(post.Text, "\n") {
		p.say("  %s", text)
	}
}
